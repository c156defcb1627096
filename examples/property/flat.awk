# One possible future of a flat bought to let, month by month. It prints the profit
# in today's money. The figures are made up for the example.
#
#   awk -v seed=1 -v price=200000 -v rent=950 -v deposit=0.25 -v years=10 -f flat.awk

function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.283185307 * rand()) }

BEGIN {
    srand(seed)
    value = 220000
    loan = price * (1 - deposit)
    rate = 0.035                         # a year, variable
    profit = -price * (deposit + 0.06)   # the deposit, taxes and fees
    worth = 1                            # today, of money paid that month
    let = 1

    for (month = 0; month < 12 * years; month++) {
        worth /= 1 + 0.025 / 12
        value *= exp(0.02 / 12 + 0.02 * normal())
        if (rand() < 1 / 300) value *= 0.8                  # a crash
        rate += 0.02 * (0.035 - rate) + 0.002 * normal()
        if (rate < 0.005) rate = 0.005

        # The loan is repaid over 25 years.
        payment = loan * rate / 12 / (1 - (1 + rate / 12) ^ (month - 300))
        loan += loan * rate / 12 - payment

        # A dear flat stays empty for longer.
        if (let) let = rand() > 1 / 30
        else let = rand() < 0.5 * (850 / rent) ^ 3
        income = let * rent * exp(0.02 * month / 12) - 180  # less charges and insurance
        if (rand() < 1 / 24) income -= 1500 * exp(normal()) # a repair

        profit += worth * (income - payment)
    }
    printf "%.2f\n", profit + worth * (0.97 * value - loan)
}
