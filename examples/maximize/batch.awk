# The percentage of product after t minutes at the rates a and b, with a normal error of 2.
BEGIN {
    srand(seed)
    error = -6
    for (i = 0; i < 12; i++) error += rand()
    print 100 * a / (a - b) * (exp(-b * t) - exp(-a * t)) + 2 * error
}
