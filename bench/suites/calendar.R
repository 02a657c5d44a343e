# model_calendar() beside Prophet on the ridership study, and its other verbs.

source("bench/peers/prophet.R", local = TRUE)

rides <- cta_lines()
spec <- model_calendar(ridership_formula, holidays = "US")
ours <- timed(fit(spec, rides$past, index = "date", key = "line"))
ahead <- timed(forecast(ours$value, rides$future, level = 0.9), budget = 1)
errors <- ridership_errors(rides$future, ahead$value$.pred)
covered <- with(ahead$value, mean(rides >= .pred_lower & rides <= .pred_upper))
peer <- prophet_p1()
describe <- function(errors) sprintf("RMSE %.4f, MAE %.4f", errors[["rmse"]], errors[["mae"]])
answers <- c(describe(errors), describe(peer$errors))
report("P1: nine lines with holidays, games and weather", ours$seconds, peer$seconds, answers,
  c("RMSE <= 0.095" = errors[["rmse"]] <= 0.095),
  speedup = 50, peer_name = "prophet"
)
report("Its forecast of 579 days", ahead$seconds,
  answers = sprintf("the 90%% interval covers %.1f%%", 100 * covered)
)
report("Its components", timed(components(ours$value), budget = 1)$seconds)
