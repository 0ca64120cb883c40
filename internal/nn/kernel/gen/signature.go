package main

import (
	"go/token"
	"go/types"
	"log"
)

// A parameter is an argument of an assembly routine, or its result, which is named "ret".
type parameter struct {
	name        string
	offset, end int64 // in the frame
	slice       bool
}

// parameters lays out a signature as Go's assembly convention does on 64-bit machines.
func parameters(signature string) (list []parameter) {
	parsed, err := types.Eval(token.NewFileSet(), nil, token.NoPos, "func"+signature)
	if err != nil {
		log.Fatal(err)
	}
	function, sizes := parsed.Type.(*types.Signature), types.SizesFor("gc", "arm64")
	var end int64
	place := func(name string, t types.Type, alignment int64) {
		offset := (end + alignment - 1) / alignment * alignment
		end = offset + sizes.Sizeof(t)
		_, slice := t.(*types.Slice)
		list = append(list, parameter{name, offset, end, slice})
	}
	for v := range function.Params().Variables() {
		place(v.Name(), v.Type(), sizes.Alignof(v.Type()))
	}
	for v := range function.Results().Variables() {
		place("ret", v.Type(), 8)
	}
	return list
}
