# Builds a release from a tag. To try it: goreleaser release --snapshot --clean
version: 2
project_name: handrail

before:
  hooks:
    - .ci/release-files .cache/release

builds:
  - main: ./cmd/handrail
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/handrail-llm/handrail/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - NOTICE
      - README.md
      - docs
      - examples
      - {src: .cache/release/THIRD_PARTY_LICENSES, strip_parent: true}
      - {src: .cache/release/completions/*, dst: completions, strip_parent: true}

checksum:
  name_template: checksums.txt

release:
  draft: true
