package server

import (
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"fleet/internal/diag"
	"fleet/internal/policy"
)

// BranchParam is the one parameter of a push.
const BranchParam = "branch"

// describe returns what the model is told of an action. The action checks its parameters itself.
func describe(offered policy.Action) *mcp.Tool {
	sentences := []string{offered.Description}
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, param := range paramsOf(offered) {
		schema.Properties[param.Name] = describeParam(param)
		schema.PropertyOrder = append(schema.PropertyOrder, param.Name)
		if !param.Optional {
			schema.Required = append(schema.Required, param.Name)
		}
	}
	if offered.Push != nil {
		sentences = append(sentences, describePush(*offered.Push))
	}
	if offered.MaxCalls > 0 {
		sentences = append(sentences, fmt.Sprintf("This run may make %s.", diag.Count(offered.MaxCalls, "call")))
	}
	description := strings.TrimSpace(strings.Join(sentences, " "))
	return &mcp.Tool{Name: offered.Name, Description: description, InputSchema: schema}
}

func paramsOf(offered policy.Action) []policy.Param {
	if offered.Push == nil {
		return offered.Command.Params
	}
	description := "The remote branch, which must match " + strings.Join(offered.Push.Branches, " or ")
	return []policy.Param{{Name: BranchParam, Description: description}}
}

func describeParam(param policy.Param) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string", Description: param.Description}
	if param.MaxLength > 0 {
		schema.MaxLength = &param.MaxLength
	}
	// Go's patterns are not those of JSON Schema, and the API rejects a whole request for one that it cannot read.
	if param.Pattern != "" {
		schema.Description = strings.TrimSpace(param.Description + " (It must match " + param.Pattern + ")")
	}
	for _, choice := range param.OneOf {
		schema.Enum = append(schema.Enum, choice)
	}
	return schema
}

func describePush(push policy.PushAction) string {
	text := "Pushes HEAD to a remote branch, so commit first. It never forces. " +
		"The commits must share history with " + push.Base + "."
	if len(push.Protect) > 0 {
		text += " No new commit may touch " + strings.Join(push.Protect, " or ") + "."
	}
	return text
}
