// Package text holds what every part of Handrail needs for handling untrusted strings: reading
// through disguises, editing by offsets, and showing text without letting it act.
package text
