//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func available() []routines {
	neon := routines{
		name:      "neon",
		tileFloat: tileFloatAsm,
		tileInt:   portable.tileInt,
		rotate:    rotateAsm,
		add:       addAsm,
		scale:     scaleAsm,
		affine:    affineAsm,
		round:     roundAsm,
		sum:       sumAsm,
		largest:   largestAsm,
		magnitude: magnitudeAsm,
		center:    centerAsm,
		exp:       expAsm,
		gelu:      geluAsm,
		geluTanh:  geluTanhAsm,
	}
	// The dot product instruction does four times the work of a float one. Cores before ARMv8.2 lack it.
	if cpu.ARM64.HasASIMDDP {
		neon.tileInt, neon.fastInt8 = tileIntAsm, true
	}
	return []routines{neon}
}
