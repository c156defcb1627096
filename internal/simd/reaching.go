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
