//go:build !purego

package kernel

func best() routines {
	// NEON multiplies as many 16-bit integers as floats in one instruction, so int8 saves only memory.
	return routines{
		name:      "neon",
		tileFloat: tileFloatAsm,
		tileInt:   tileIntAsm,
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
}
