package bind

import (
	"strconv"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/schema"
)

// externalFormat returns the format that STORED AS or STORED BY means, or "" if it cannot be read.
func externalFormat(storedAs string) string {
	switch storedAs {
	case "", "parquet":
		return "parquet"
	case "csv", "textfile", csvHandler, tsvHandler:
		return "csv"
	}
	return ""
}

const (
	csvHandler = "com.aliyun.odps.CsvStorageHandler"
	tsvHandler = "com.aliyun.odps.TsvStorageHandler"

	delimiterOption = "field.delim"
	skipOption      = "skip.header.line.count"
	nullOption      = "serialization.null.format"
)

func external(s *ast.CreateTable) *schema.External {
	switch {
	case !s.External:
		failHint(s.Name.Span, "write CREATE EXTERNAL TABLE", "only an external table has a LOCATION")
	case s.Location == "":
		fail(s.Name.Span, "an external table needs a LOCATION")
	case s.As != nil || s.PrimaryKey != nil || s.Lifecycle != 0:
		fail(s.Name.Span, "an external table is read-only, so it cannot have AS, a primary key or a lifecycle")
	}
	e := &schema.External{Location: s.Location, Format: externalFormat(s.StoredAs)}
	if s.StoredAs == "" && s.RowFormat != nil {
		e.Format = "csv"
	}
	if e.Format == "csv" {
		e.Options = textOptions(s)
	}
	return e
}

// textOptions gathers how a text file is to be read. An option that would be ignored is refused,
// since the rows would then be read wrongly.
func textOptions(s *ast.CreateTable) map[string]string {
	options := map[string]string{}
	switch s.StoredAs {
	case tsvHandler:
		options[delimiterOption] = "\t"
	case "textfile":
		options[delimiterOption] = "\x01"
	}
	set := func(p ast.Property) (known bool) {
		switch key := strings.ToLower(p.Key); key {
		case delimiterOption, "separatorchar", "odps.text.option.delimiter":
			options[delimiterOption] = p.Value
		case nullOption, "odps.text.option.null.indicator":
			options[nullOption] = p.Value
		case skipOption, "odps.text.option.header.lines.count":
			if _, err := strconv.ParseUint(p.Value, 10, 31); err != nil {
				fail(p.Span, "%s must be a number of lines", key)
			}
			options[skipOption] = p.Value
		case "line.delim":
			return p.Value == "\n" || p.Value == "\r\n"
		default:
			return key == "odps.properties.rolearn" // a cloud credential, which local files do not need
		}
		return true
	}
	for _, p := range s.RowFormat {
		if !set(p) {
			fail(p.Span, "the option %s=%q of an external table is not supported", p.Key, p.Value)
		}
	}
	for _, p := range s.Properties { // Hive keeps some among the table's properties
		set(p)
	}
	return options
}
