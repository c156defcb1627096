# Prints DiceKriging's predictions under fixed parameters, for
# the file peers.jsonl in kriging/testdata.
suppressMessages(library(DiceKriging)) # nolint: object_usage_linter.
points <- as.data.frame(outer(1:34, sqrt(c(2, 3, 5))) %% 1)
x <- points[1:30, ]
y <- 3 + sin(5 * x$V1) * (1 + x$V3) + x$V2^2
kernels <- c(
  "matern12-product" = "exp", "matern32-product" = "matern3_2",
  "matern52-product" = "matern5_2", gaussian = "gauss"
)
trends <- list(
  constant = ~1, linear = ~.,
  quadratic = ~ .^2 + I(V1^2) + I(V2^2) + I(V3^2)
)
numbers <- function(v) paste(sprintf("%.15g", v), collapse = ", ")
for (kernel in names(kernels)) {
  for (trend in names(trends)) {
    model <- km(trends[[trend]], x, y,
      covtype = kernels[[kernel]], coef.cov = c(0.3, 0.5, 0.2), coef.var = 1.7
    )
    p <- predict(model, points[31:34, ], "UK")
    cat(sprintf(
      paste0(
        '{"peer": "DiceKriging", "kernel": "%s", "trend": "%s", ',
        '"mean": [%s], "variance": [%s]}\n'
      ),
      kernel, trend, numbers(p$mean), numbers(p$sd^2)
    ))
  }
}
