//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func best() routines {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return portable
	}
	return routines{
		name:      "avx2",
		fastInt8:  true,
		tileFloat: tileFloatAsm,
		tileInt:   tileIntAsm,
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
}
