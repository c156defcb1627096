package formula

import (
	"math"
	"sync"
)

// An operation is an operator or a function of up to three arguments.
type operation struct {
	arity int
	// chains says that it takes any number of arguments, two at a time.
	chains bool
	// symbol marks the four operators that have a loop of their own.
	symbol byte
	value  func(a, b, c float64) float64
	// slopes returns the derivatives, given two arguments and the value. Nil means 0.
	slopes func(a, b, value float64) [3]float64
}

func (op *operation) apply(dst, a, b, c []float64) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	switch op.symbol {
	case '+':
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case '-':
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case '*':
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case '/':
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	default:
		for i := range dst {
			dst[i] = op.value(a[i], b[i], c[i])
		}
	}
}

func unary(f func(float64) float64, slope func(x, value float64) float64) *operation {
	op := &operation{arity: 1, value: func(a, _, _ float64) float64 { return f(a) }}
	if slope != nil {
		op.slopes = func(a, _, value float64) [3]float64 { return [3]float64{slope(a, value)} }
	}
	return op
}

func binary(symbol byte, f func(a, b float64) float64, slopes func(a, b, value float64) [3]float64) *operation {
	return &operation{arity: 2, symbol: symbol, value: func(a, b, _ float64) float64 { return f(a, b) }, slopes: slopes}
}

func comparison(holds func(a, b float64) bool) *operation {
	return binary(0, func(a, b float64) float64 {
		if math.IsNaN(a) || math.IsNaN(b) {
			return math.NaN()
		}
		return truth(holds(a, b))
	}, nil)
}

// connective is decided by either side alone, even if the other is undefined.
func connective(decisive float64) *operation {
	return binary(0, func(a, b float64) float64 {
		if a == decisive || b == decisive {
			return decisive
		}
		return (a + b) / 2
	}, nil)
}

func extreme(f func(a, b float64) float64) *operation {
	op := binary(0, f, func(a, _, value float64) [3]float64 { return [3]float64{truth(a == value), truth(a != value)} })
	op.chains = true
	return op
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func choose(condition, yes, no float64) float64 {
	switch {
	case math.IsNaN(condition):
		return condition
	case condition != 0:
		return yes
	}
	return no
}

func powerSlopes(a, b, value float64) [3]float64 {
	slopes := [3]float64{b * math.Pow(a, b-1)}
	if value != 0 {
		slopes[1] = value * math.Log(a)
	}
	return slopes
}

// operators are listed under expr's names for them.
var operators = sync.OnceValue(func() map[string]*operation {
	return map[string]*operation{
		"+":   binary('+', func(a, b float64) float64 { return a + b }, func(_, _, _ float64) [3]float64 { return [3]float64{1, 1} }),
		"-":   binary('-', func(a, b float64) float64 { return a - b }, func(_, _, _ float64) [3]float64 { return [3]float64{1, -1} }),
		"*":   binary('*', func(a, b float64) float64 { return a * b }, func(a, b, _ float64) [3]float64 { return [3]float64{b, a} }),
		"/":   binary('/', func(a, b float64) float64 { return a / b }, func(_, b, v float64) [3]float64 { return [3]float64{1 / b, -v / b} }),
		"%":   binary(0, math.Mod, func(a, b, v float64) [3]float64 { return [3]float64{1, (v - a) / b} }),
		"^":   binary(0, math.Pow, powerSlopes),
		"<":   comparison(func(a, b float64) bool { return a < b }),
		"<=":  comparison(func(a, b float64) bool { return a <= b }),
		">":   comparison(func(a, b float64) bool { return a > b }),
		">=":  comparison(func(a, b float64) bool { return a >= b }),
		"==":  comparison(func(a, b float64) bool { return a == b }),
		"!=":  comparison(func(a, b float64) bool { return a != b }),
		"and": connective(0),
		"or":  connective(1),
	}
})

var functions = sync.OnceValue(func() map[string]*operation {
	logarithm := unary(math.Log, func(x, _ float64) float64 { return 1 / x })
	return map[string]*operation{
		"abs":   unary(math.Abs, func(x, _ float64) float64 { return math.Copysign(1, x) }),
		"sqrt":  unary(math.Sqrt, func(_, v float64) float64 { return 0.5 / v }),
		"cbrt":  unary(math.Cbrt, func(_, v float64) float64 { return 1 / (3 * v * v) }),
		"exp":   unary(math.Exp, func(_, v float64) float64 { return v }),
		"expm1": unary(math.Expm1, func(x, _ float64) float64 { return math.Exp(x) }),
		"log":   logarithm,
		"ln":    logarithm,
		"log1p": unary(math.Log1p, func(x, _ float64) float64 { return 1 / (1 + x) }),
		"log2":  unary(math.Log2, func(x, _ float64) float64 { return math.Log2E / x }),
		"log10": unary(math.Log10, func(x, _ float64) float64 { return math.Log10E / x }),
		"sin":   unary(math.Sin, func(x, _ float64) float64 { return math.Cos(x) }),
		"cos":   unary(math.Cos, func(x, _ float64) float64 { return -math.Sin(x) }),
		"tan":   unary(math.Tan, func(_, v float64) float64 { return 1 + v*v }),
		"asin":  unary(math.Asin, func(x, _ float64) float64 { return 1 / math.Sqrt(1-x*x) }),
		"acos":  unary(math.Acos, func(x, _ float64) float64 { return -1 / math.Sqrt(1-x*x) }),
		"atan":  unary(math.Atan, func(x, _ float64) float64 { return 1 / (1 + x*x) }),
		"sinh":  unary(math.Sinh, func(x, _ float64) float64 { return math.Cosh(x) }),
		"cosh":  unary(math.Cosh, func(x, _ float64) float64 { return math.Sinh(x) }),
		"tanh":  unary(math.Tanh, func(_, v float64) float64 { return 1 - v*v }),
		"asinh": unary(math.Asinh, func(x, _ float64) float64 { return 1 / math.Hypot(x, 1) }),
		"acosh": unary(math.Acosh, func(x, _ float64) float64 { return 1 / math.Sqrt(x*x-1) }),
		"atanh": unary(math.Atanh, func(x, _ float64) float64 { return 1 / (1 - x*x) }),
		"erf":   unary(math.Erf, func(x, _ float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) }),
		"erfc":  unary(math.Erfc, func(x, _ float64) float64 { return -2 / math.SqrtPi * math.Exp(-x*x) }),
		"floor": unary(math.Floor, nil),
		"ceil":  unary(math.Ceil, nil),
		"round": unary(math.Round, nil),
		"sign":  unary(func(x float64) float64 { return choose(x, math.Copysign(1, x), 0) }, nil),
		"pow":   operators()["^"],
		"mod":   operators()["%"],
		"hypot": binary(0, math.Hypot, func(a, b, v float64) [3]float64 { return [3]float64{a / v, b / v} }),
		"atan2": binary(0, math.Atan2, func(a, b, _ float64) [3]float64 { return [3]float64{b / (a*a + b*b), -a / (a*a + b*b)} }),
		"min":   extreme(math.Min),
		"max":   extreme(math.Max),
		"if": {arity: 3, value: choose, slopes: func(condition, _, _ float64) [3]float64 {
			return [3]float64{0, truth(condition != 0), truth(condition == 0)}
		}},
	}
})
