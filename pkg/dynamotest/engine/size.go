package engine

import "github.com/truora/minidyn/server"

const maxItemBytes = 400 << 10

// sizeOf follows DynamoDB's rules for an item's size.
func sizeOf(stored item) (size int) {
	for name, value := range stored {
		size += len(name) + valueSize(value)
	}
	return size
}

func valueSize(v *server.AttributeValue) (size int) {
	switch {
	case v == nil:
		return 0
	case v.S != nil:
		return len(*v.S)
	case v.N != nil:
		return (len(*v.N)+1)/2 + 1
	case v.BOOL != nil || v.NULL != nil:
		return 1
	case v.M != nil || v.L != nil:
		size = 3 + len(v.M) + len(v.L) + sizeOf(v.M)
	}
	for _, element := range v.L {
		size += valueSize(element)
	}
	for _, text := range v.SS {
		size += len(*text)
	}
	for _, number := range v.NS {
		size += valueSize(&server.AttributeValue{N: number})
	}
	for _, data := range v.BS {
		size += len(data)
	}
	return size + len(v.B)
}
