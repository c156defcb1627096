package simd

//go:generate go run -C gen . -scans -out ../scans_amd64.s -stubs ../scans_amd64.go -pkg simd

// Reaching writes to dst, in order, each sign·x that is not below floor, and NaN
// for each x that is not finite. It returns their number. dst must be as long
// as x, and may be x.
func Reaching(dst, x []float64, sign, floor float64) int {
	dst = dst[:len(x)]
	count, done := reachingBlocks(dst, x, sign, floor)
	return count + reachingPlain(dst[count:], x[done:], sign, floor)
}

func reachingPlain(dst, x []float64, sign, floor float64) (count int) {
	for _, value := range x {
		z := sign * value
		if z += 0 * z; !(z < floor) {
			dst[count] = z
			count++
		}
	}
	return count
}

// Moments returns the sum of the products of three vectors' elements, and that of their squares.
func Moments(a, b, c []float64) (sum, squares float64) {
	b, c = b[:len(a)], c[:len(a)]
	sums, done := momentsBlocks(a, b, c)
	sum, squares = sums[0]+sums[1]+sums[2]+sums[3], sums[4]+sums[5]+sums[6]+sums[7]
	// Two sums of each kind keep the processor's adders busy.
	var otherSum, otherSquares float64
	for i := done + 1; i < len(a); i += 2 {
		even, odd := a[i-1]*b[i-1]*c[i-1], a[i]*b[i]*c[i]
		sum, squares, otherSum, otherSquares = sum+even, squares+even*even, otherSum+odd, otherSquares+odd*odd
	}
	if last := len(a) - 1; last%2 == 0 {
		product := a[last] * b[last] * c[last]
		sum, squares = sum+product, squares+product*product
	}
	return sum + otherSum, squares + otherSquares
}
