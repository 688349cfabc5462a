package check

// SeverityInDocs words a code's severity as docs/reference/findings.md does.
func SeverityInDocs(code Code) string {
	if codes[code].errorInDeny {
		return "error in `deny`"
	}
	return string(codes[code].severity)
}
