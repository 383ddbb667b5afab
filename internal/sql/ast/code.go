package ast

import (
	"cmp"
	"strings"
)

// Property returns the value of a key, in any letter case, or nothing.
func (c *Code) Property(key string) string {
	for _, p := range c.Properties {
		if strings.EqualFold(p.Key, key) {
			return p.Value
		}
	}
	return ""
}

// Module is the part of Class before its last dot.
func (s *CreateFunction) Module() string {
	return s.Class[:max(0, strings.LastIndexByte(s.Class, '.'))]
}

// FileName is the name under which inline code is imported.
func (s *CreateFunction) FileName() string {
	return strings.TrimSuffix(cmp.Or(s.Code.Property("filename"), s.Module()), ".py") + ".py"
}
