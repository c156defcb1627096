package formula

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/sonde/internal/spell"
)

// A compiler turns a syntax tree into steps. It keeps the first error and goes on with zeros.
type compiler struct {
	*Formula
	Scope
	// aliases gives the variables that have the names of keywords, by what stands for them in the tree.
	aliases map[string]string
	known   map[step]int
	// terms holds the nodes that are compiled, since one may stand in the tree many times.
	terms map[ast.Node]term
	depth int
	err   error
}

// A term is a compiled part of a formula.
type term struct {
	step      int
	condition bool
}

var synonyms = map[string]string{"**": "^", "&&": "and", "||": "or", "!": "not"}

func canonical(operator string) string { return cmp.Or(synonyms[operator], operator) }

func (c *compiler) position(name string) (int, bool) {
	position, ok := c.positions[cmp.Or(c.aliases[name], name)]
	return position, ok
}

func (c *compiler) fail(format string, args ...any) term {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	return term{}
}

// emit adds a step, unless the same one is already there.
func (c *compiler) emit(s step) term {
	index, ok := c.known[s]
	if !ok {
		index = len(c.steps)
		c.steps, c.known[s] = append(c.steps, s), index
	}
	return term{step: index}
}

func (c *compiler) constant(value float64) term { return c.emit(step{variable: -1, constant: value}) }

func (c *compiler) constantOf(t term) (float64, bool) {
	s := c.steps[t.step]
	return s.constant, s.op == nil && s.variable < 0
}

// apply emits an operation, or its value if the arguments are constants.
func (c *compiler) apply(op *operation, args ...term) term {
	s, folds := step{op: op}, true
	var values [3]float64
	for i, arg := range args {
		value, ok := c.constantOf(arg)
		s.args[i], values[i], folds = arg.step, value, folds && ok
	}
	if folds {
		return c.constant(op.value(values[0], values[1], values[2]))
	}
	if exponent := values[1]; op == operators()["^"] && exponent >= 1 && exponent <= 8 && exponent == math.Trunc(exponent) {
		return c.power(args[0], int(exponent))
	}
	return c.emit(s)
}

// power multiplies, which is several times as fast as math.Pow.
func (c *compiler) power(base term, exponent int) term {
	if exponent == 1 {
		return term{step: base.step}
	}
	return c.operate("*", c.power(base, exponent/2), c.power(base, exponent-exponent/2))
}

func (c *compiler) operate(operator string, a, b term) term {
	return c.apply(operators()[operator], a, b)
}

func asCondition(t term) term { return term{step: t.step, condition: true} }

// descend guards the recursion. If it reports true, the caller lowers depth when it is done.
func (c *compiler) descend() bool {
	if c.depth == maxDepth {
		c.fail("it is nested deeper than the limit of %d operations", maxDepth)
	}
	if c.err == nil {
		c.depth++
	}
	return c.err == nil
}

func (c *compiler) value(node ast.Node) term {
	t, ok := c.terms[node]
	if !ok && c.descend() {
		t = c.compile(node)
		c.terms[node] = t
		c.depth--
	}
	return t
}

func (c *compiler) compile(node ast.Node) term {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return c.constant(float64(n.Value))
	case *ast.FloatNode:
		return c.constant(n.Value)
	case *ast.BoolNode:
		return asCondition(c.constant(truth(n.Value)))
	case *ast.IdentifierNode:
		return c.name(n.Value)
	case *ast.StringNode:
		return c.name(n.Value)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.call("if", []ast.Node{n.Cond, n.Exp1, n.Exp2})
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(callee.Value, n.Arguments)
		}
	}
	return c.fail("%s is not arithmetic", c.place(node))
}

func (c *compiler) condition(node ast.Node) term {
	t := c.value(node)
	if !t.condition && c.err == nil {
		return c.fail("%s gives a number where a condition such as (x > 0) is needed", c.place(node))
	}
	return t
}

func (c *compiler) name(name string) term {
	position, ok := c.position(name)
	switch {
	case ok && len(c.variables[position].Labels) > 0:
		return c.fail("%s is a list of strings: compare it, as in %[1]s == %q", name, c.variables[position].Labels[0])
	case ok:
		return c.variable(position)
	case name == "pi":
		return c.constant(math.Pi)
	case name == "e":
		return c.fail(`unknown name "e"; write exp(x) for a power of Euler's number`)
	case functions()[name] != nil:
		return c.fail("%s is a function: write %[1]s(...)", name)
	}
	var names []string
	for _, variable := range c.variables {
		names = append(names, variable.Name)
	}
	return c.fail("unknown name %q%s", shorten(name), spell.Hint(name, append(names, "pi")))
}

func (c *compiler) variable(position int) term {
	if _, used := c.known[step{variable: position}]; !used {
		c.uses, c.names = append(c.uses, position), append(c.names, c.variables[position].Name)
	}
	return c.emit(step{variable: position})
}

func (c *compiler) unary(n *ast.UnaryNode) term {
	switch canonical(n.Operator) {
	case "not":
		return asCondition(c.operate("-", c.constant(1), c.condition(n.Node)))
	case "-":
		return c.operate("-", c.constant(0), c.value(n.Node))
	}
	return c.value(n.Node)
}

func (c *compiler) binary(n *ast.BinaryNode) term {
	switch operator := canonical(n.Operator); operator {
	case "and", "or":
		return asCondition(c.operate(operator, c.condition(n.Left), c.condition(n.Right)))
	case "==", "!=":
		return c.equality(operator, n.Left, n.Right)
	case "in":
		list, ok := n.Right.(*ast.ArrayNode)
		if !ok {
			return c.fail(`"in" takes a list in square brackets`)
		}
		found := c.constant(0)
		for _, item := range list.Nodes {
			found = c.operate("or", found, c.equality("==", n.Left, item))
		}
		return asCondition(found)
	case "<", "<=", ">", ">=":
		return asCondition(c.operate(operator, c.value(n.Left), c.value(n.Right)))
	default:
		if operators()[operator] == nil {
			return c.fail("%s is not an operator of formulas", operator)
		}
		return c.operate(operator, c.value(n.Left), c.value(n.Right))
	}
}

// listed returns the position of the listed input that a node names, or −1.
func (c *compiler) listed(node ast.Node) int {
	if name, ok := node.(*ast.IdentifierNode); ok {
		if position, ok := c.position(name.Value); ok && len(c.variables[position].Labels) > 0 {
			return position
		}
	}
	return -1
}

func (c *compiler) equality(operator string, left, right ast.Node) term {
	if c.listed(left) < 0 {
		if c.listed(right) < 0 {
			return asCondition(c.operate(operator, c.value(left), c.value(right)))
		}
		left, right = right, left
	}
	position := c.listed(left)
	input := c.variables[position]
	label, ok := right.(*ast.StringNode)
	if !ok {
		return c.fail("compare %s with a string in quotes, such as %q", input.Name, input.Labels[0])
	}
	index := slices.Index(input.Labels, label.Value)
	if index < 0 {
		return c.fail("%s is never %q%s", input.Name, label.Value, spell.Hint(label.Value, input.Labels))
	}
	return asCondition(c.operate(operator, c.variable(position), c.constant(float64(index))))
}

func (c *compiler) call(name string, nodes []ast.Node) term {
	op := functions()[name]
	if _, isVariable := c.position(name); op == nil && isVariable {
		return c.fail("%s is not a function; is a * missing after it?", name)
	}
	switch {
	case op == nil:
		return c.fail("unknown function %q%s", shorten(name), spell.Hint(name, slices.Sorted(maps.Keys(functions()))))
	case len(nodes) != op.arity && (!op.chains || len(nodes) == 0):
		return c.fail("%s takes %s, not %d", name, [...]string{1: "1 argument", "2 arguments", "3 arguments"}[op.arity], len(nodes))
	case name == "if":
		test, yes, no := c.condition(nodes[0]), c.value(nodes[1]), c.value(nodes[2])
		return term{c.apply(op, test, yes, no).step, yes.condition && no.condition}
	}
	result := c.value(nodes[0])
	if op.arity == 1 {
		return c.apply(op, result)
	}
	for _, node := range nodes[1:] {
		result = c.apply(op, result, c.value(node))
	}
	return result
}

func (c *compiler) constraint(node ast.Node) term {
	if n, ok := node.(*ast.BinaryNode); ok && n.Operator == "==" && c.listed(n.Left) < 0 && c.listed(n.Right) < 0 {
		return c.fail("a constraint is an inequality; for an equality, make one of its names a formula of the others")
	}
	return c.margin(node)
}

func (c *compiler) margin(node ast.Node) term {
	n, ok := node.(*ast.BinaryNode)
	if ok && c.descend() {
		defer func() { c.depth-- }()
		switch operator := canonical(n.Operator); operator {
		case "and":
			return c.apply(functions()["min"], c.margin(n.Left), c.margin(n.Right))
		case "or":
			// An undefined side must not spoil one that holds.
			either := binary(0, func(a, b float64) float64 { return choose(truth(a > b || math.IsNaN(b)), a, b) }, functions()["max"].slopes)
			return c.apply(either, c.margin(n.Left), c.margin(n.Right))
		case "<", "<=", ">", ">=":
			small, large := c.value(n.Left), c.value(n.Right)
			if operator[0] == '>' {
				small, large = large, small
			}
			margin := c.operate("-", large, small)
			if len(operator) == 1 {
				// This makes 0 negative and leaves every normal number as it is.
				margin = c.operate("-", margin, c.constant(math.SmallestNonzeroFloat64))
			}
			return margin
		}
	}
	return c.operate("-", c.condition(node), c.constant(0.5))
}
