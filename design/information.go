package design

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
)

// MaxParameters is the most parameters that a Model can have.
const MaxParameters = 500

// Model is a response of known form with unknown parameters.
type Model struct {
	// Parameters names them, for messages.
	Parameters []string
	// Gradient writes the response's derivative in each parameter at x, or NaN
	// where there is none. It must be safe for concurrent use.
	Gradient func(x, grad []float64)
}

func (m Model) check() error {
	if p := len(m.Parameters); p < 1 || p > MaxParameters || m.Gradient == nil {
		return fmt.Errorf("a model needs a gradient and 1 to %d parameters; this one has %d", MaxParameters, p)
	}
	return nil
}

func (m Model) gradient(x []float64) []float64 {
	grad := make([]float64, len(m.Parameters))
	m.Gradient(x, grad)
	return grad
}

// gradients returns a row for each point, all of which must have a finite one.
func (m Model) gradients(points [][]float64) ([][]float64, error) {
	rows := make([][]float64, len(points))
	for i, x := range points {
		if rows[i] = m.gradient(x); !num.AllFinite(rows[i]) {
			return nil, fmt.Errorf("the model has no finite slope in its parameters at %v", x)
		}
	}
	return rows, nil
}

// UnidentifiedError says that runs cannot tell a parameter from those before it.
type UnidentifiedError struct{ Parameter string }

func (e *UnidentifiedError) Error() string {
	return fmt.Sprintf("the parameter %s cannot be identified: it has no effect, or one that other parameters can mimic", e.Parameter)
}

// Information is M = Σ weight·∇η∇ηᵀ, what runs tell of a model's parameters. It
// never changes, and is safe for concurrent use.
type Information struct {
	model Model
	// root is a matrix W for which WWᵀ = M⁻¹. Forming M would square its condition number.
	root   [][]float64
	logDet float64
}

// NewInformation returns the information of runs at points. Nil weights are
// equal and sum to 1. If the matrix is singular the error is an *UnidentifiedError.
func NewInformation(model Model, points [][]float64, weights []float64) (*Information, error) {
	if err := model.check(); err != nil {
		return nil, err
	}
	if weights == nil {
		weights = equalWeights(len(points), len(points))
	}
	if len(weights) != len(points) || !num.AllFinite(weights) || slices.ContainsFunc(weights, func(w float64) bool { return w < 0 }) {
		return nil, fmt.Errorf("%d points need as many finite weights, none below 0", len(points))
	}
	rows, err := model.gradients(points)
	if err != nil {
		return nil, err
	}
	m, _, err := model.inform(rows, weights)
	return m, err
}

// equalWeights returns the weights of n runs out of total.
func equalWeights(n, total int) []float64 { return num.Filled(n, 1/float64(total)) }

// inform returns the information of gradients and the sensitivity at each, by modified Gram–Schmidt.
func (m Model) inform(rows [][]float64, weights []float64) (*Information, []float64, error) {
	// A column of which less than this is left is rounding error.
	const negligible = 1e-10
	n, p := len(rows), len(m.Parameters)
	// Below each column lies one of the identity, which the same steps turn into the root.
	columns := num.Zeros(p, n+p)
	for i, row := range rows {
		for k, value := range row {
			columns[k][i] = value
		}
	}
	info := &Information{model: m, root: num.Zeros(p, p)}
	weighted, sensitivities, lengths := make([]float64, n), make([]float64, n), make([]float64, p)
	length := func(c []float64) float64 { return math.Sqrt(floats.Dot(floats.MulTo(weighted, weights, c[:n]), c[:n])) }
	for k, c := range columns {
		// Squares of a slope in very small or large units would leave the range of a float.
		size := max(floats.Norm(c, math.Inf(1)), 1e-300)
		c[n+k] = 1
		floats.Scale(1/size, c)
		info.logDet += 2 * math.Log(size)
		lengths[k] = length(c)
	}
	for k, c := range columns {
		left := length(c)
		if !(left > negligible*lengths[k]) {
			return nil, nil, &UnidentifiedError{m.Parameters[k]}
		}
		info.logDet += 2 * math.Log(left)
		floats.Scale(1/left, c)
		for _, later := range columns[k+1:] {
			floats.AddScaled(later[:n+k+1], -floats.Dot(weighted, later[:n])/left, c[:n+k+1])
		}
		for i, value := range c[:n] {
			sensitivities[i] += value * value
		}
		for i, value := range c[n:] {
			info.root[i][k] = value
		}
	}
	return info, sensitivities, nil
}

// LogDet returns the logarithm of det M.
func (m *Information) LogDet() float64 { return m.logDet }

// Inverse returns M⁻¹. For n runs of equal weight and noise of variance σ², the
// estimates of the parameters have the covariance σ²M⁻¹/n.
func (m *Information) Inverse() [][]float64 {
	inverse := num.Clone(m.root)
	for i, a := range m.root {
		for k, b := range m.root {
			inverse[i][k] = floats.Dot(a, b)
		}
	}
	return inverse
}

// Sensitivity returns d(x) = ∇ηᵀM⁻¹∇η. A run where it is largest raises det M most.
func (m *Information) Sensitivity(x []float64) float64 { return square(m.whiten(m.model.gradient(x))) }

// With returns the information with a further run at x. The other weights stay as they are.
func (m *Information) With(x []float64, weight float64) *Information {
	more := m.scaled(1)
	more.add(m.model.gradient(x), weight)
	return more
}

// scaled returns a multiple of the information.
func (m *Information) scaled(factor float64) *Information {
	root := num.Clone(m.root)
	for _, row := range root {
		floats.Scale(1/math.Sqrt(factor), row)
	}
	return &Information{model: m.model, root: root, logDet: m.logDet + float64(len(root))*math.Log(factor)}
}

// whiten returns Wᵀgrad, whose squared length is the sensitivity.
func (m *Information) whiten(grad []float64) []float64 {
	z := make([]float64, len(grad))
	for k, value := range grad {
		if value != 0 {
			floats.AddScaled(z, value, m.root[k])
		}
	}
	return z
}

// add changes the weight of a gradient in place, by Potter's update. It returns
// the vector a for which M⁻¹ has lost aaᵀ, or gained it if the weight is negative.
func (m *Information) add(grad []float64, weight float64) []float64 {
	z, a := m.whiten(grad), make([]float64, len(grad))
	growth := 1 + weight*square(z)
	for k, row := range m.root {
		along := floats.Dot(row, z)
		floats.AddScaled(row, -along*weight/(growth+math.Sqrt(growth)), z)
		a[k] = along * math.Sqrt(math.Abs(weight)/growth)
	}
	m.logDet += math.Log(growth)
	return a
}

func square(z []float64) float64 { return floats.Dot(z, z) }
