# Times DiceDesign's ESE: Rscript maximin.R N D. It prints what maximin.py does.
size <- as.integer(commandArgs(TRUE))
start <- DiceDesign::lhsDesign(size[1], size[2], randomized = FALSE, seed = 1)
time <- system.time(best <- DiceDesign::maximinESE_LHS(start$design))
cat(sprintf(
  '{"peer": "dicedesign", "seconds": %.3f, "sep2": %d}\n',
  time[1] + time[2], round(min(dist(apply(best$design, 2, rank)))^2)
))
