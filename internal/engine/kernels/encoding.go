package kernels

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

func encodingKernels() map[string]kernel {
	return map[string]kernel{
		"encode":   fn2(encode),
		"decode":   fn2(decode),
		"unbase64": fn1(unbase64),
		"unhex":    fn1(unhex),
		"sha2":     fn2(sha2),
		"crc32":    fn1(func(_ *batch, data blob) int64 { return int64(crc32.ChecksumIEEE(data)) }),

		// Hive's hashes, which scripts store as row ids.
		"hash_bytes":  fn1(hashBytes),
		"hash_text":   fn1(func(b *batch, s string) int64 { return hashBytes(b, bytesOf(s)) }),
		"hash_bigint": fn1(func(_ *batch, n int64) int64 { return fold(uint64(n)) }),
		"hash_double": fn1(func(_ *batch, x float64) int64 { return fold(math.Float64bits(x + 0)) }),
		"hash_float":  fn1(func(_ *batch, x float32) int64 { return int64(int32(math.Float32bits(x + 0))) }),
		"hash_all":    fn2(hashAll),
	}
}

func fold(bits uint64) int64 { return int64(int32(bits ^ bits>>32)) }

// hashAll combines a list of hashes, in which NULL counts as 0.
func hashAll(_ *batch, hashes elements, multiplier int64) int64 {
	var hash int64
	for i, next := range unsafe.Slice((*int64)(hashes.data), hashes.offset+hashes.length)[hashes.offset:] {
		if hash *= multiplier; isSet(hashes.valid, hashes.offset+i) {
			hash += next
		}
	}
	return int64(int32(hash))
}

// hashBytes is h = 31*h + b over signed bytes. It takes ASCII eight bytes at a time, joining
// neighbours in ever wider lanes of one word.
func hashBytes(_ *batch, data blob) int64 {
	const highBits, bytes, pairs = 0x8080808080808080, 0x00ff00ff00ff00ff, 0x0000ffff0000ffff
	const two, four = 31 * 31, 31 * 31 * 31 * 31
	var hash uint64 // of which the low half counts
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		if word&highBits != 0 {
			break
		}
		word = 31*(word&bytes) + word>>8&bytes
		word = two*(word&pairs) + word>>16&pairs
		hash = four*four*hash + four*word + word>>32
	}
	for _, c := range data {
		hash = 31*hash + uint64(int8(c))
	}
	return int64(int32(hash))
}

// charset returns the encoding of that name, or nil for UTF-8.
func charset(name string) encoding.Encoding {
	switch name {
	case "UTF-8", "utf-8", "UTF8":
		return nil
	case "UTF-16":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case "UTF-16BE":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "UTF-16LE":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "ISO-8859-1", "US-ASCII":
		return charmap.ISO8859_1
	case "GBK", "GB2312":
		return simplifiedchinese.GBK
	case "GB18030":
		return simplifiedchinese.GB18030
	}
	if upper := strings.ToUpper(name); upper != name {
		return charset(upper)
	}
	panic(diag.Errorf(diag.InvalidArguments, "'%.40s' is none of UTF-8, UTF-16, UTF-16BE, UTF-16LE, ISO-8859-1, US-ASCII, GBK and GB18030", name))
}

func encode(b *batch, s, name string) blob {
	e := charset(name)
	if e == nil {
		return bytesOf(s)
	}
	encoded, err := e.NewEncoder().Bytes(bytesOf(s))
	if err != nil || strings.EqualFold(name, "US-ASCII") && len(encoded) != len(s) {
		b.bad(diag.InvalidArguments, s, "cannot be written in "+name)
	}
	return encoded
}

func decode(b *batch, data blob, name string) string {
	var err error
	if e := charset(name); e != nil {
		data, err = e.NewDecoder().Bytes(data)
	}
	if err != nil || !utf8.Valid(data) {
		b.bad(diag.InvalidArguments, textOf(data), "is not text in "+name)
		return ""
	}
	return textOf(data)
}

func unbase64(b *batch, s string) blob {
	data, err := base64.RawStdEncoding.AppendDecode(b.buffer(), bytesOf(strings.TrimRight(s, "=\r\n")))
	if err != nil {
		b.bad(diag.InvalidArguments, s, "is not Base64")
	}
	return bytesOf(b.keep(data))
}

func unhex(b *batch, s string) blob {
	digits := s
	if len(s)%2 == 1 {
		digits = "0" + s
	}
	data, err := hex.AppendDecode(b.buffer(), bytesOf(digits))
	if err != nil {
		b.bad(diag.InvalidArguments, s, "is not hexadecimal")
	}
	return bytesOf(b.keep(data))
}

func sha2(b *batch, data blob, bits int64) string {
	var sum [sha512.Size]byte
	switch bits {
	case 224:
		*(*[sha256.Size224]byte)(sum[:]) = sha256.Sum224(data)
	case 0, 256:
		*(*[sha256.Size]byte)(sum[:]), bits = sha256.Sum256(data), 256
	case 384:
		*(*[sha512.Size384]byte)(sum[:]) = sha512.Sum384(data)
	case 512:
		sum = sha512.Sum512(data)
	default:
		b.bad(diag.InvalidArguments, strconv.FormatInt(bits, 10), "is none of 224, 256, 384 and 512")
		return ""
	}
	return b.keep(hex.AppendEncode(b.buffer(), sum[:bits/8]))
}
