package parquet

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

// evenLengths encodes count lengths that start from first and grow by step, in one block.
func evenLengths(count, first, step int) []byte {
	data := binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(nil, 1<<16), 1), uint64(count))
	return append(binary.AppendVarint(binary.AppendVarint(data, int64(first)), int64(step)), 0)
}

func cursorOf(stored format.Type) *Cursor {
	element := &format.SchemaElement{}
	element.Type.V, element.TypeLength.V = stored, 4
	return &Cursor{Column: Column{Kind: Text, element: element}, pages: pageReader{file: &File{}}}
}

func TestDeltaTexts(t *testing.T) {
	for _, n := range []int{1, 2, 33, 34, 129, 130, 1000} {
		var want []string
		var data []byte
		offsets := []uint32{0}
		for i := range n {
			want = append(want, fmt.Sprint("run ", i*i%977))
			data = append(data, want[i]...)
			offsets = append(offsets, uint32(len(data)))
		}
		page, _ := decoders[format.DeltaByteArray].EncodeByteArray(nil, data, offsets)
		var got Values
		if err := cursorOf(format.ByteArray).decode(&got, n, format.DeltaByteArray, page); err != nil || !slices.Equal(got.Texts, want) {
			t.Errorf("%d texts: %v", n, err)
		}
	}
}

func TestDeltaTextsClaimNoMemory(t *testing.T) {
	const n = 20_000
	for name, page := range map[string][]byte{
		"too many endings":     slices.Concat(evenLengths(n, 0, 0), evenLengths(1<<27, 1, 0)),
		"ever longer prefixes": slices.Concat(evenLengths(n, 0, 1), evenLengths(n, 1, 0), make([]byte, n)),
	} {
		for _, stored := range []format.Type{format.ByteArray, format.FixedLenByteArray} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := cursorOf(stored).decode(&Values{}, n, format.DeltaByteArray, page)
			if runtime.ReadMemStats(&after); err == nil || after.TotalAlloc-before.TotalAlloc > 16<<20 {
				t.Errorf("%s, %v: %v after %d bytes", name, stored, err, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}
