//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// available lists the assembly that this processor can run, the fastest last.
func available() []routines {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := routines{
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
	if !cpu.X86.HasAVX512 || !cpu.X86.HasAVX512VNNI {
		return []routines{avx2}
	}
	avx512 := avx2
	avx512.name, avx512.tileFloat, avx512.tileInt = "avx512", tileFloatWideAsm, tileIntWideAsm
	return []routines{avx2, avx512}
}
