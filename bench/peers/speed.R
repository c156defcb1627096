# Times DiceKriging for bench/speed, as speed.py does the other peers.
suppressMessages(library(DiceKriging)) # nolint: object_usage_linter.
set.seed(1)
runs <- read.csv("runs.csv")
test <- read.csv("test.csv")
inputs <- names(runs) != "y"
fit <- function() {
  DiceKriging::km(
    design = runs[inputs], response = runs$y, covtype = "matern5_2",
    nugget = 1e-10 * var(runs$y), control = list(trace = FALSE)
  )
}
means <- function(model) {
  predict(model, test[inputs], "UK", light.return = TRUE)$mean
}
fitting <- commandArgs(TRUE)[1] != "predict"
model <- if (!fitting) fit()
times <- c()
while (length(times) < 20 && sum(times) < 0.5) {
  start <- Sys.time()
  answer <- if (fitting) fit() else means(model)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
error <- (if (fitting) means(answer) else answer) - test$y
cat(sprintf('{"seconds": %g, "result": %g}\n', min(times), sqrt(mean(error^2))))
