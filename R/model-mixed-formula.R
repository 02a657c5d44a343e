# Reads the terms that only mixed models have. Each becomes a list with its `kind`, a `label`, the
# `code` of its variables (named as they will be in `panel$extras`), and its settings.

read_mixed_terms <- function(formula) {
  env <- environment(formula) %||% baseenv()
  calls <- unique(split_mixed_terms(formula[[3L]])$special)
  do.call(c, lapply(calls, function(call) {
    if (is_call(call, c("|", "||"))) {
      return(read_random(call))
    }
    read <- if (is_call(call, "s")) read_smooth else read_autoregression
    label <- deparse1(call)
    call[[1L]] <- read
    list(with_failure(eval(call, env), "formula", "Can't read {.code {label}}."))
  })) %||% list()
}

mixed_markers <- c("|", "||", "s", "ar1", "ar")

split_mixed_terms <- function(expr) {
  if (!any(mixed_markers %in% term_functions(expr))) {
    return(list(rest = expr))
  }
  if (is_call(expr, mixed_markers)) {
    return(list(special = list(expr)))
  }
  if (is_call(expr, "(")) {
    return(split_mixed_terms(expr[[2L]]))
  }
  left <- split_mixed_terms(expr[[2L]])
  right <- if (is_call(expr, c("+", "-"), n = 2L)) split_mixed_terms(expr[[3L]])
  if (is.null(right) || is_call(expr, "-") && length(right$special) > 0L) {
    fail("formula", c(
      "Can't read {.code {deparse1(expr)}}: random, smooth and AR terms can only be added.",
      i = "For a smooth that differs between groups, write {.code s(x, by = group)}."
    ))
  }
  sides <- without_nulls(list(left$rest, right$rest))
  keep_sign <- length(sides) == 2L || is_call(expr, "-")
  rest <- if (keep_sign) as.call(c(expr[[1L]], sides)) else left$rest %||% right$rest
  list(rest = rest, special = c(left$special, right$special))
}

named_code <- function(...) {
  code <- without_nulls(c(...))
  set_names(as.list(code), vapply(code, deparse1, ""))
}

bare_terms <- function(expr) {
  terms <- with_failure(
    stats::terms(new_formula(NULL, expr, baseenv())), "formula", "Can't read the formula."
  )
  environment(terms) <- NULL
  terms
}

term_variables <- function(terms) {
  named_code(as.list(attr(terms, "variables"))[-1L])
}

# `a/b` stands for two groupings: `a`, and `a:b`.
read_groupings <- function(expr) {
  terms <- bare_terms(expr)
  if (length(attr(terms, "term.labels")) == 0L) {
    fail("formula", "After {.code |} must come a grouping column, not {.code {deparse1(expr)}}.")
  }
  uses <- attr(terms, "factors") > 0L
  lapply(seq_len(ncol(uses)), function(j) term_variables(terms)[uses[, j]])
}

read_random <- function(call) {
  effects <- bare_terms(call[[2L]])
  lapply(read_groupings(call[[3L]]), function(groups) {
    group <- paste(names(groups), collapse = ":")
    list(
      kind = "random", label = sprintf("(%s %s %s)", deparse1(call[[2L]]), call_name(call), group),
      code = c(groups, term_variables(effects)), groups = names(groups), effects = effects,
      independent = is_call(call, "||")
    )
  })
}

read_smooth <- function(x, ..., k = 10, bs = "cr", by = NULL, period = NULL) {
  if (...length() > 0L) {
    settings <- c("k", "bs", "by", "period")
    fail("formula", "{.fn s} takes one variable, and the settings {.arg {settings}}.")
  }
  check_count(k, min = 3, max = 200)
  if (!is_string(bs, c("cr", "cc"))) {
    fail_argument(bs, "bs", "\"cr\" or \"cc\"", "For a random effect, write {.code (1 | group)}.")
  }
  if (!is.null(period) && !(is_number(period) && is.finite(period) && period > 0)) {
    fail_argument(period, "period", "a positive number")
  }
  code <- named_code(list(substitute(x), substitute(by)))
  label <- paste(c(sprintf("s(%s)", names(code)[[1L]]), names(code)[-1L]), collapse = ":")
  list(
    kind = "smooth", label = label, code = code, x = names(code)[[1L]], by = names(code)[-1L],
    k = k, cyclic = bs == "cc" || !is.null(period), period = period
  )
}

read_autoregression <- function(x, p = 1) {
  check_count(p, max = 30)
  x <- substitute(x)
  grouped <- is_call(x, "|") && !identical(x[[3L]], 1)
  groups <- if (grouped) read_groupings(x[[3L]]) else list(list())
  left <- bare_terms(if (is_call(x, "|")) x[[2L]] else x)
  time <- term_variables(left)
  if (length(time) != 1L || length(groups) != 1L) {
    fail("formula", "An AR term takes one time and one grouping, as in {.code ar1(date | line)}.")
  }
  label <- if (p == 1) sprintf("ar1(%s)", deparse1(x)) else sprintf("ar(%s, %d)", deparse1(x), p)
  list(
    kind = "ar", label = label, code = c(time, groups[[1L]]), time = names(time),
    groups = as.character(names(groups[[1L]])), order = as.integer(p),
    over_levels = attr(left, "intercept") == 0L
  )
}
