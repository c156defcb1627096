package design

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/dist"
	"example.com/sonde/internal/num"
	"example.com/sonde/kriging"
	"example.com/sonde/space"
)

// scores measures a design without the random ones beside it.
func scores(t *testing.T, points [][]float64, request Request) Scores {
	request.N, request.Existing, request.Effort = len(points), nil, 0
	j := must(newJob(t.Context(), request, math.MaxInt))
	return j.score(must(j.toUnit(points)), must(j.probes("test", 0, 1024)), must(j.scatter("test", 1, 2048)), 0)
}

func long(t *testing.T) {
	if testing.Short() {
		t.Skip("a long search")
	}
}

// The records are those of Husslage, Rennen, van Dam and den Hertog (2011).
func TestMaximinLHSNearsTheRecords(t *testing.T) {
	long(t)
	for _, c := range [][3]float64{{50, 2, 52}, {100, 3, 554}, {30, 6, 545}, {50, 10, 2991}} {
		request := Request{N: int(c[0]), Dim: int(c[1]), Effort: 0.1}
		if got := math.Pow(c[0]*scores(t, must(MaximinLHS(t.Context(), request)), request).SmallestDistance, 2); got < 0.96*c[2] {
			t.Errorf("%v × %v: the squared distance is %.0f, and the record %v", c[0], c[1], got, c[2])
		}
	}
}

func TestLargeHypercubeIsSpread(t *testing.T) {
	long(t)
	request := Request{N: 600, Dim: 8, Effort: 0.2}
	if got := scores(t, must(MaximinLHS(t.Context(), request)), request).SmallestDistance; got < 0.55 {
		t.Errorf("the smallest distance is %v; a plain hypercube has about 0.17", got)
	}
}

func TestMaximinPacksTheSquareAndTheDisc(t *testing.T) {
	long(t)
	for n, want := range map[int]float64{3: math.Sqrt(6) - math.Sqrt2, 7: 4 - 2*math.Sqrt(3), 16: 1.0 / 3} {
		request := Request{N: n, Dim: 2, Effort: 0.3}
		checkNear(t, "the smallest distance", scores(t, must(Maximin(t.Context(), request)), request).SmallestDistance, want, 0.002)
	}
	// Six points join one at the centre in a hexagon.
	request := Request{N: 6, Dim: 2, Feasible: inDisc, Existing: [][]float64{{0.5, 0.5}}, Effort: 0.3}
	points := slices.Concat(request.Existing, must(Maximin(t.Context(), request)))
	checkNear(t, "the smallest distance in a disc", scores(t, points, request).SmallestDistance, 0.4, 0.01)
}

func TestMinimaxCoversTheSquare(t *testing.T) {
	long(t)
	for n, want := range map[int]float64{3: math.Sqrt(65) / 16, 7: 1 / (1 + math.Sqrt(7))} {
		request := Request{N: n, Dim: 2, Effort: 0.3}
		checkNear(t, "the covering radius", scores(t, must(Minimax(t.Context(), request)), request).CoveringRadius, want, 0.005)
	}
}

func TestEachMethodWinsOnItsOwnCriterion(t *testing.T) {
	long(t)
	request := Request{N: 14, Dim: 3, Effort: 0.1}
	all := map[string]Scores{}
	for _, method := range methods[:11] {
		all[method.name] = scores(t, must(method.find(t.Context(), request)), request)
	}
	for winner, loss := range map[string]func(Scores) float64{
		"maximin": func(s Scores) float64 { return -s.SmallestDistance }, "minimax": func(s Scores) float64 { return s.CoveringRadius },
		"maxpro": func(s Scores) float64 { return s.MaxPro },
		"imse":   func(s Scores) float64 { return s.MeanVariance }, "mmse": func(s Scores) float64 { return s.LargestVariance },
	} {
		for name, s := range all {
			if name != winner && !(loss(all[winner]) < loss(s)) {
				t.Errorf("%s scores %v on its own criterion, and %s %v", winner, loss(all[winner]), name, loss(s))
			}
		}
	}
}

func TestVarianceIsThatOfKriging(t *testing.T) {
	request := Request{N: 30, Dim: 2, Range: 0.4}
	sites, places := must(Sobol(t.Context(), request)), must(Random(t.Context(), request))
	model := must(kriging.Fit(t.Context(), sites, num.Column(sites, 0), kriging.Options{
		Kernels: []kriging.Kernel{kriging.Matern52}, Trends: []kriging.Trend{kriging.Constant}, Noise: kriging.NoNoise, PlugIn: true,
		Ranges: []kriging.Bounds{kriging.Fixed(0.4), kriging.Fixed(0.4)}, Variance: kriging.Fixed(1),
	}))
	_, want := model.Predict(places)
	if got := must(newJob(t.Context(), request, 100)).newField().at(sites, places); !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGradientsMatchDifferences(t *testing.T) {
	j := must(newJob(t.Context(), Request{N: 26, Dim: 3, Existing: [][]float64{{0.1, 0.2, 0.3}}}, 100))
	points, s := j.independent(0, j.n), &spreader{job: j}
	w := &watch{job: j, badness: (*crowd).depths}
	w.update(points, j.independent(100, 50), false)
	for name, f := range map[string]objective{
		"variance":  j.newField().objective(j.independent(100, 50), func(v []float64) float64 { return softMax(v, 3) }),
		"repulsion": func(points, grad [][]float64) float64 { return s.repulsion(points, grad, 2) },
		"enclosure": w.enclosure(3),
	} {
		grad := num.Zeros(j.n, j.dim)
		f(points, grad)
		for _, i := range []int{0, 13, 25} {
			up, down := num.Clone(points), num.Clone(points)
			up[i][1], down[i][1] = points[i][1]+1e-6, points[i][1]-1e-6
			if want := (f(up, num.Clone(grad)) - f(down, num.Clone(grad))) / 2e-6; !(math.Abs(grad[i][1]-want) < 1e-5) {
				t.Errorf("%s: the slope of point %d is %v, want %v", name, i, grad[i][1], want)
			}
		}
	}
}

func TestScoresOfAKnownDesign(t *testing.T) {
	points := [][]float64{{0.125, 0.375}, {0.375, 0.875}, {0.625, 0.125}, {0.875, 0.625}}
	c := must(Score(t.Context(), points, Request{Dim: 2, Effort: 0.2}))
	side := math.Sqrt(5) / 4
	checkNear(t, "the smallest distance", c.Design.SmallestDistance, side, 1e-12)
	checkNear(t, "the covering radius", c.Design.CoveringRadius, math.Sqrt(10)/8, 1e-9)
	checkNear(t, "Morris and Mitchell's criterion", c.Design.MorrisMitchell, math.Pow(4, 0.02)/side, 1e-8)
	checkNear(t, "MaxPro", c.Design.MaxPro, math.Sqrt((4*64+2*256.0/9)/6), 1e-12)
	// This is the root of what SciPy's qmc.discrepancy gives.
	checkNear(t, "the discrepancy", c.Design.Discrepancy, 0.12752442236140862, 1e-12)
	if c.Design.Correlation > 1e-12 || c.Random.SmallestDistance >= side || c.Random.MeanVariance <= c.Design.MeanVariance {
		t.Errorf("got %+v", c)
	}
	repeated := scores(t, append(points, points[0]), Request{Dim: 2})
	if repeated.SmallestDistance != 0 || !math.IsInf(repeated.MorrisMitchell, 1) || !math.IsInf(repeated.MaxPro, 1) {
		t.Errorf("a repeated point scores %+v", repeated)
	}
}

func TestWholeNumbersMoveUnderConstraints(t *testing.T) {
	long(t)
	request := Request{N: 12, Space: integerGrid(20), Effort: 0.2, Feasible: func(x []float64) bool { return x[0]+x[1] <= 25 }}
	got := scores(t, must(IMSE(t.Context(), request)), request).MeanVariance
	if hypercube := scores(t, must(MaximinLHS(t.Context(), request)), request).MeanVariance; got > 0.9*hypercube {
		t.Errorf("the mean variance is %v, and that of a hypercube %v", got, hypercube)
	}
}

func TestCrowdAgreesWithDirectDistances(t *testing.T) {
	inputs := must(space.New(space.Input{Name: "a", Law: must(dist.Uniform(0, 1))}, space.Input{Name: "b", Labels: []string{"p", "q", "r"}}, space.Input{Name: "c", Law: must(dist.Integers(1, 5))}))
	j := must(newJob(t.Context(), Request{N: 53, Space: inputs}, 100))
	sites := j.snapped(j.independent)(0, j.n)
	c := j.newCrowd(sites)
	for _, place := range j.snapped(j.independent)(100, 40) {
		want, least := j.nearest(sites, place)
		nearest, margins := c.compare(place)
		for i, site := range sites {
			if nearest != want || math.Abs(least+margins[i]-j.distance(site, place)) > 1e-14 {
				t.Fatalf("at %v: site %d is nearest, not %d, or site %d has no margin of %v", place, want, nearest, i, margins[i])
			}
		}
	}
}
