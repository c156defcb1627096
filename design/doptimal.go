package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
)

// maxPlanPoints is the most points of a D-optimal design.
const maxPlanPoints = 10_000

// Optimum is a design for estimating a model's parameters, and how good it is.
// Its points can repeat, since repeated runs average out noise.
type Optimum struct {
	Points [][]float64
	// Weights are the points' shares of the new runs.
	Weights []float64
	// LogDet is that of the information M of an average run, the existing ones included.
	LogDet float64
	// LargestSensitivity is the largest d(x) that a search of the region found.
	LargestSensitivity float64
	// Efficiency is a lower bound on (det M / det M*)^(1/p), for p parameters and
	// the best weighted design M*. It holds if the search found the largest d(x).
	Efficiency float64
}

// DOptimal returns up to 10,000 points that maximise det M, found by exchange.
func DOptimal(ctx context.Context, model Model, request Request) (Optimum, error) {
	return exactOptimum(ctx, model, request, (*planner).exchanges)
}

// DOptimalSequence adds one point after another where the sensitivity is
// largest, so that the runs are a good design wherever they stop.
func DOptimalSequence(ctx context.Context, model Model, request Request) (Optimum, error) {
	return exactOptimum(ctx, model, request, func(p *planner, _ *plan) (*plan, error) { return p.sequence(fineStep, 0.5) })
}

// DOptimalWeights returns the points and the shares of the runs that maximise
// det M. The request needs N only to weigh new runs against existing ones.
func DOptimalWeights(ctx context.Context, model Model, request Request) (Optimum, error) {
	if len(request.Existing) == 0 {
		request.N = 1
	}
	p, best, err := optimalWeights(ctx, model, request, 1)
	if err != nil {
		return Optimum{}, err
	}
	best.sort()
	return p.report(best, best)
}

// Efficiency returns Optimum's bound for any runs, which is 0 if they cannot
// identify the parameters. The request's N and Existing are not used.
func Efficiency(ctx context.Context, model Model, points [][]float64, request Request) (float64, error) {
	request.N, request.Existing = 1, nil
	_, best, err := optimalWeights(ctx, model, request, 1)
	if err != nil {
		return 0, err
	}
	info, err := NewInformation(model, points, nil)
	if _, singular := errors.AsType[*UnidentifiedError](err); singular {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return best.boundFor(info), nil
}

func exactOptimum(ctx context.Context, model Model, request Request, find func(p *planner, best *plan) (*plan, error)) (Optimum, error) {
	if runs := request.N + len(request.Existing); request.N > 0 && runs < len(model.Parameters) {
		return Optimum{}, fmt.Errorf("the model has %d parameters, so it needs at least as many points, not %d", len(model.Parameters), runs)
	}
	p, best, err := optimalWeights(ctx, model, request, 0.5)
	if err != nil {
		return Optimum{}, err
	}
	found, err := find(p, best)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Optimum{}, err
	}
	p.certify(found)
	return p.report(found, best)
}

// A planner searches for D-optimal designs, on one goroutine.
type planner struct {
	*job
	model  Model
	levels [][]float64
	// pool holds points all over the region, and spread their information.
	pool, poolRows [][]float64
	spread         *Information
	// existingRows holds the gradients at the existing points.
	existingRows [][]float64
	// work is about the nanoseconds spent, of which pointCost go on looking at a point.
	work, pointCost float64
}

// A plan is a weighted design in the unit cube, with the gradient at each point.
type plan struct {
	points, rows [][]float64
	// weights sum to the new runs' share of all the runs.
	weights []float64
	info    *Information
	// certify sets these two.
	largest, bound float64
}

func newPlanner(ctx context.Context, model Model, request Request) (*planner, error) {
	j, err := newJob(ctx, request, maxPlanPoints)
	if err = cmp.Or(err, model.check()); err != nil {
		return nil, err
	}
	p := &planner{job: j, model: model, pointCost: 60 + 2*float64(j.dim)}
	if j.space != nil {
		p.pointCost += 20 * float64(j.dim)
	}
	for k := range j.axes {
		p.levels = append(p.levels, j.axes[k].levels())
	}
	if p.existingRows, err = model.gradients(request.Existing); err != nil {
		return nil, err
	}
	if err := p.fillPool(); err != nil {
		return nil, err
	}
	p.spread, _, err = model.inform(p.poolRows, equalWeights(len(p.pool), len(p.pool)))
	return p, err
}

func (p *planner) fillPool() error {
	probes := p.probeSource("d-optimal", 0)
	// A decay or a saturation can be over within a millionth of a range.
	pool, err := p.cloud(p.mapped(probes, func(i int, u float64) float64 {
		if i%5 > 0 || u == 0 || u == 1 {
			return u
		}
		return 1 / (1 + math.Exp(16-32*u))
	}), 256*min(p.dim, 8)+4*len(p.model.Parameters))
	if err != nil {
		return err
	}
	for _, u := range pool {
		switch row := p.gradient(u); {
		case num.AllFinite(row):
			p.pool, p.poolRows = append(p.pool, u), append(p.poolRows, row)
		case !floats.HasNaN(row):
			return fmt.Errorf("the model's slope in a parameter is infinite at %v, so no design is best; narrow the inputs' ranges", p.physical(u))
		}
	}
	if len(p.pool) == 0 {
		return errors.New("the model is undefined wherever it was tried; check the parameters' values")
	}
	return nil
}

func (p *planner) gradient(u []float64) []float64 { return p.model.gradient(p.physical(u)) }

// rowCost is about the nanoseconds that whitening one gradient takes.
func (p *planner) rowCost() float64 {
	size := float64(len(p.model.Parameters))
	return 30 + size*(6+0.2*size)
}

// share is the new runs' part of all the runs.
func (p *planner) share() float64 { return float64(p.n) / float64(p.total()) }

// refresh computes a plan's information afresh, and returns the sensitivity at its points and then at the existing ones.
func (p *planner) refresh(d *plan) (sensitivities []float64, err error) {
	rows := slices.Concat(d.rows, p.existingRows)
	p.work += 1000 + float64(len(rows)+len(p.model.Parameters))*p.rowCost()
	d.info, sensitivities, err = p.model.inform(rows, slices.Concat(d.weights, equalWeights(len(p.existing), p.total())))
	return sensitivities, err
}

func (d *plan) put(u, row []float64, weight float64) {
	d.points, d.rows, d.weights = append(d.points, u), append(d.rows, row), append(d.weights, weight)
}

// pick returns a plan of some of the points, without its information.
func (d *plan) pick(keep func(i int) bool) *plan {
	picked := &plan{}
	for i, u := range d.points {
		if keep(i) {
			picked.put(u, d.rows[i], d.weights[i])
		}
	}
	return picked
}

func (d *plan) clone() *plan { return d.pick(func(int) bool { return true }) }

// sort puts the points in the order of their coordinates.
func (d *plan) sort() {
	indices := order(d.weights)
	slices.SortStableFunc(indices, func(a, b int) int { return slices.Compare(d.points[a], d.points[b]) })
	unsorted := d.clone()
	for to, from := range indices {
		d.points[to], d.rows[to], d.weights[to] = unsorted.points[from], unsorted.rows[from], unsorted.weights[from]
	}
}

// boundFor turns the bound of a certified plan into one for other information.
func (d *plan) boundFor(info *Information) float64 {
	return min(d.bound*math.Exp((info.logDet-d.info.logDet)/float64(len(info.root))), 1)
}

// report describes a certified plan. The best weights usually give it a sharper bound than its own.
func (p *planner) report(d, best *plan) (Optimum, error) {
	points, err := p.finish(num.Clone(d.points), nil)
	return Optimum{
		Points: points, Weights: floats.ScaleTo(slices.Clone(d.weights), 1/p.share(), d.weights),
		LogDet: d.info.logDet, LargestSensitivity: d.largest, Efficiency: max(d.bound, best.boundFor(d.info)),
	}, err
}
