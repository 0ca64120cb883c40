# Build from the repository's root: docker build -f deploy/Dockerfile -t handrail .
# It has been linted, but never built by a container engine.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/handrail ./cmd/handrail && mkdir /out/data

# There is no Python here. For plugins, copy /usr/local/bin/handrail into an image that has it.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/handrail /usr/local/bin/handrail
COPY --from=build --chown=65532:65532 /out/data /data
ENV HANDRAIL_HOME=/data/handrail HF_HOME=/data/huggingface
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["handrail"]
CMD ["serve", "--host", "0.0.0.0", "--log-format", "json"]
