package engine

import (
	"cmp"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/truora/minidyn/interpreter/language"
)

// DynamoDB's limits, which minidyn does not have.
const (
	maxActions         = 100
	maxExpressionBytes = 4096
	maxOperators       = 300
)

func (e *Engine) checkLimits(actions []action) error {
	if len(actions) > maxActions {
		return invalid("The request has %d items, and may have %d", len(actions), maxActions)
	}
	type place struct {
		*table
		position
	}
	seen := map[place]bool{}
	for _, a := range actions {
		if err := cmp.Or(checkExpression(aws.ToString(a.condition)), checkExpression(aws.ToString(a.update))); err != nil {
			return err
		}
		if t := e.tables[aws.ToString(a.table)]; t != nil && !a.isPut && !maps.Equal(a.key, t.keyOf(a.key)) {
			return invalid("The provided key element does not match the schema")
		}
		if t := e.tables[aws.ToString(a.table)]; t != nil && len(actions) > 1 {
			at := place{t, t.positionOf(a.key)}
			if seen[at] && at.partition != "" {
				return invalid("The request cannot include multiple operations on one item")
			}
			seen[at] = true
		}
	}
	return nil
}

func checkExpression(expression string) error {
	if len(expression) > maxExpressionBytes {
		return invalid("Expression size has exceeded the maximum allowed size; expression size: %d", len(expression))
	}
	if len(expression) <= 2*maxOperators {
		return nil
	}
	count := 0
	previous := language.Token{}
	isUpdate := false
	for _, token := range tokensOf(expression) {
		switch token.Type {
		case language.SET:
			isUpdate = true
		case language.EQ:
			if !isUpdate {
				count++
			}
		case language.LPAREN:
			if previous.Type == language.IDENT { // a function
				count++
			}
		case language.AND, language.OR, language.NOT, language.IN, language.NotEQ,
			language.LT, language.LTE, language.GT, language.GTE, language.PLUS, language.MINUS:
			count++
		}
		previous = token
	}
	if count > maxOperators {
		return invalid("The expression contains too many operators; operator count: %d", count)
	}
	return nil
}

func tokensOf(expression string) (tokens []language.Token) {
	lexer := language.NewLexer(expression)
	for token := lexer.NextToken(); token.Type != language.EOF; token = lexer.NextToken() {
		tokens = append(tokens, token)
	}
	return tokens
}

// removed lists the top-level attributes of an update's REMOVE clause. minidyn removes only nested ones.
func (a action) removed() (attributes []string) {
	if !strings.Contains(strings.ToUpper(aws.ToString(a.update)), "REMOVE") {
		return nil
	}
	tokens := append(tokensOf(*a.update), language.Token{})
	inClause := false
	for i, token := range tokens {
		switch token.Type {
		case language.SET, language.ADD, language.DELETE, language.REMOVE:
			inClause = token.Type == language.REMOVE
		case language.IDENT:
			startsPath := inClause && (tokens[i-1].Type == language.REMOVE || tokens[i-1].Type == language.COMMA)
			if next := tokens[i+1].Type; startsPath && next != language.DOT && next != language.LBRACKET {
				attributes = append(attributes, cmp.Or(a.names[token.Literal], token.Literal))
			}
		}
	}
	return attributes
}
