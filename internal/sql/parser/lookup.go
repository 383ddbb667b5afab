package parser

// Lookup returns what ${name} stands for, for those who fill text other than SQL.
func (p Parameters) Lookup(name string) (string, error) {
	value, err := p.value(name, &calendar{business: p.Date})
	if err != nil {
		return "", err
	}
	return value, nil
}

// Expand works out the date expressions in a parameter's value.
func (p Parameters) Expand(value string) (string, error) {
	return (&calendar{business: p.Date}).expand(value)
}

// ParameterSize measures the ${name} at the start of s. It is 0 if there is none.
func ParameterSize(s string) int { return parameterSize(s) }
