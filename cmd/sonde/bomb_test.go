package main

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"os"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/rogpeppe/go-internal/testscript"
)

// bomb FILE PART SIZE PADDING writes a small .xlsx or Parquet file in which one part has, or claims, a size.
func bomb(ts *testscript.TestScript, _ bool, args []string) {
	size, err := strconv.Atoi(args[2])
	ts.Check(err)
	padding, err := strconv.Atoi(args[3])
	ts.Check(err)
	file, err := os.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	defer file.Close()
	if strings.HasSuffix(args[0], ".xlsx") {
		workbookBomb(ts, file, args[1], size, padding)
	} else {
		parquetBomb(ts, file, args[1], size)
	}
}

func workbookBomb(ts *testscript.TestScript, file *os.File, part string, size, padding int) {
	sheets, text := 1, 1
	if part == "xl/workbook.xml" {
		sheets = size
	} else if size < 1<<22 {
		text = size
	}
	archive := zip.NewWriter(file)
	for name, content := range map[string]string{
		"xl/workbook.xml": "<workbook><sheets>" + strings.Repeat(`<sheet name="a" id="1"/>`, sheets) + "</sheets></workbook>",
		"xl/_rels/workbook.xml.rels": `<a><Relationship Id="1" Target="sheet.xml"/><Relationship Id="2" Type="styles" Target="styles.xml"/>` +
			`<Relationship Id="3" Type="sharedStrings" Target="texts.xml"/></a>`,
		"xl/sheet.xml":  "<row><c><v>" + strings.Repeat("1", text) + "</v></c></row>",
		"xl/styles.xml": "<a/>", "xl/texts.xml": "<a/>", "padding": strings.Repeat(" ", padding),
	} {
		header := &zip.FileHeader{Name: name, CompressedSize64: uint64(len(content)), UncompressedSize64: uint64(len(content))}
		if name == part && size >= 1<<22 {
			header.UncompressedSize64 = uint64(size)
		}
		w, err := archive.CreateRaw(header)
		ts.Check(err)
		_, err = w.Write([]byte(content))
		ts.Check(err)
	}
	ts.Check(archive.Close())
}

func parquetBomb(ts *testscript.TestScript, file *os.File, part string, size int) {
	sizes := map[string]int{"rows": 1, "page": 8}
	sizes[part] = size
	encode := func(value any) []byte {
		data, err := thrift.Marshal(new(thrift.CompactProtocol), value)
		ts.Check(err)
		return data
	}
	page := encode(&format.PageHeader{UncompressedPageSize: int32(sizes["page"]), DataPageHeader: thrift.New(format.DataPageHeader{NumValues: 1})})
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{Codec: format.Zstd, DataPageOffset: 4, TotalCompressedSize: int64(len(page))}}
	footer := encode(&format.FileMetaData{
		Schema:    []format.SchemaElement{{NumChildren: thrift.New[int32](1)}, {Name: "y", Type: thrift.New(format.Double)}},
		RowGroups: []format.RowGroup{{NumRows: int64(sizes["rows"]), Columns: []format.ColumnChunk{chunk}}},
	})
	start, length := bytes.Join([][]byte{[]byte("PAR1"), page, footer}, nil), max(len(footer), sizes["footer"])
	_, err := file.Write(start)
	ts.Check(err)
	_, err = file.WriteAt(append(binary.LittleEndian.AppendUint32(nil, uint32(length)), "PAR1"...), int64(4+len(page)+length))
	ts.Check(err)
}
