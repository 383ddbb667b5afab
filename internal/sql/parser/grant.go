package parser

import "github.com/windrow-project/windrow/internal/sql/ast"

// grant reads a GRANT to a project, or its REVOKE. MaxCompute's users, roles and other privileges are refused by name.
func (p *parser) grant() ast.Statement {
	keyword := p.next()
	grant, towards := &ast.Grant{Revoke: keyword.key == "REVOKE"}, "TO"
	if grant.Revoke {
		towards = "FROM"
	}
	if p.accept("SELECT", "ON", "TABLE") {
		grant.What = "TABLE"
	} else if p.accept("EXECUTE", "ON", "FUNCTION") {
		grant.What = "FUNCTION"
	}
	if grant.What != "" {
		if grant.Name = p.name(); p.accept(towards, "PROJECT") {
			grant.Project = p.ident()
			grant.Span = p.from(keyword.Start)
			return grant
		}
	}
	return p.skipUnsupported(keyword.Start, keyword.key+" other than SELECT ON TABLE or EXECUTE ON FUNCTION … "+towards+" PROJECT")
}
