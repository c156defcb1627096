# Times DiceKriging: Rscript kriging.R TRAIN.csv TEST.csv.
# The set-up and the output are those of kriging.py.
suppressMessages(library(DiceKriging)) # nolint: object_usage_linter.
set.seed(1)
paths <- commandArgs(TRUE)
train <- read.csv(paths[1])
test <- read.csv(paths[2])
d <- ncol(train) - 1
low <- sapply(train[1:d], min)
span <- sapply(train[1:d], max) - low
unit <- function(x) as.data.frame(scale(x[1:d], low, span))
y <- train[[d + 1]]
truth <- test[[d + 1]]
fit <- system.time(
  model <- km(
    design = unit(train), response = y, covtype = "matern5_2",
    nugget = 1e-10 * var(y), control = list(trace = FALSE)
  )
)
pred <- system.time(p <- predict(model, unit(test), "UK", light.return = TRUE))
error <- p$mean - truth
cat(sprintf(
  paste0(
    '{"peer": "dicekriging", "n": %d, "d": %d, "predicted": %d, ',
    '"loglik": %.4f, "fit_s": %.4f, "predict_s": %.4f, ',
    '"nrmse": %.4g, "cover95": %.3f}\n'
  ),
  nrow(train), d, nrow(test), model@logLik, fit[3], pred[3],
  sqrt(mean(error^2)) / sd(truth), mean(abs(error) <= 1.96 * p$sd)
))
