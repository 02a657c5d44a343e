# A fit keeps no environment. What a formula takes from its surroundings is copied at fit time as
# plain data, its `bindings`: values as they are, package functions by name, and the user's
# functions as code. Of `settings$base` or `mean(d$x)` only the value is kept, under that name.

formula_operators <- c("+", "-", "*", ":", "(")

freeze_spec <- function(spec, columns) {
  if (is.null(spec$bindings)) {
    spec$bindings <- formula_bindings(spec$formula, columns)
    environment(spec$formula) <- NULL
    # A function typed in a formula refers to the text of the whole script.
    if (is.call(spec$formula[[3L]])) spec$formula[[3L]] <- utils::removeSource(spec$formula[[3L]])
  }
  spec
}

formula_bindings <- function(formula, columns) {
  right <- formula[[length(formula)]]
  if (all(all.names(right) %in% c(columns, names(time_terms), formula_operators))) {
    return(list())
  }
  code <- new_function(NULL, right, environment(formula) %||% baseenv())
  freeze_code(code, constant_calls(right, columns), columns)
}

# The bindings of a function, once the calls in the list `constants` are replaced by their values.
freeze_code <- function(fn, constants, columns = character(), callers = list()) {
  constants <- set_names(as.list(constants), vapply(constants, deparse1, ""))
  # One that fails is left in place, to fail if it is ever reached.
  values <- lapply(constants, function(code) try(eval(code, environment(fn)), silent = TRUE))
  values <- Filter(function(value) !inherits(value, "try-error"), values[unique(names(values))])
  home <- list2env(values, parent = environment(fn))
  folded <- eval(with_constants(function_code(fn), values), home)
  freeze_globals(folded, columns, callers)
}

# The largest calls in a formula's right side that read variables, none of them a column.
constant_calls <- function(expr, columns) {
  if (!is.call(expr)) {
    return(list())
  }
  if (is_call(expr, c("function", "~"))) {
    return(picked_parts(expr, setdiff(free_variables(expr), columns)))
  }
  used <- free_variables(expr)
  is_syntax <- is_call(expr, c(formula_operators, "/", "^", "%in%", "|", "||", "offset"))
  varies <- any(used %in% columns) || any(names(time_terms) %in% called_functions(expr))
  if (length(used) > 0L && !varies && !is_syntax) {
    return(list(expr))
  }
  do.call(c, lapply(unname(as.list(expr)), constant_calls, columns))
}

free_variables <- function(expr) {
  if (is_call(expr, "~")) {
    return(all.vars(expr))
  }
  codetools::findGlobals(new_function(NULL, expr, baseenv()), merge = FALSE)$variables
}

# Parts that code picks out of `globals`, such as `a$b[["c"]]`. Other calls in a function are not
# run ahead of time, since they may draw random numbers or have effects.
picked_parts <- function(expr, globals) {
  is_fixed_index <- function(i) is_missing(i) || is.atomic(i) || is_symbol(i, globals)
  is_pick <- function(expr) {
    is_fixed <- is_call(expr, c("$", "@")) || is_call(expr, c("[[", "[")) &&
      all(vapply(as.list(expr)[-(1:2)], is_fixed_index, TRUE))
    is_fixed && (is_symbol(expr[[2L]], globals) || is_pick(expr[[2L]]))
  }
  if (is_pick(expr)) {
    return(list(expr))
  }
  parts <- if (is.call(expr) || is.pairlist(expr)) unname(as.list(expr))
  do.call(c, lapply(parts, picked_parts, globals))
}

# Puts its name in the place of each call that `bindings` holds the value of.
with_constants <- function(expr, bindings) {
  if (is.call(expr) && length(bindings) > 0L && deparse1(expr) %in% names(bindings)) {
    return(sym(deparse1(expr)))
  }
  has_parts <- function(x) typeof(x) %in% c("language", "pairlist") && length(bindings) > 0L
  parts <- if (has_parts(expr)) which(vapply(as.list(expr), has_parts, TRUE))
  if (is_call(expr, "<<-")) parts <- setdiff(parts, 2L)
  for (i in parts) expr[[i]] <- with_constants(expr[[i]], bindings)
  expr
}

# Gives each formula in `x` a copy of what it takes from its surroundings, to go to another process.
self_contained <- function(x, columns) {
  if (is_formula(x, scoped = TRUE)) {
    code <- new_function(NULL, x[[length(x)]], environment(x))
    environment(x) <- thaw_bindings(freeze_globals(code, columns))
  } else if (is.list(x) && !is.data.frame(x)) {
    x[] <- lapply(x, self_contained, columns)
  }
  x
}

# `callers` guards against functions that call themselves.
freeze_globals <- function(fn, columns = character(), callers = list()) {
  globals <- codetools::findGlobals(fn, merge = FALSE)
  if (length(callers) == 0L) globals$functions <- setdiff(globals$functions, names(time_terms))
  look_up <- function(names, mode) {
    names <- Filter(function(name) exists(name, environment(fn), mode = mode), names)
    mget(names, environment(fn), mode, inherits = TRUE)
  }
  variables <- setdiff(globals$variables, columns)
  found <- c(look_up(variables, "any"), look_up(globals$functions, "function"))
  wanted <- vapply(seq_along(found), function(i) {
    in_base <- get0(names(found)[[i]], baseenv(), ifnotfound = zap())
    !identical(found[[i]], in_base) && !any(vapply(callers, identical, TRUE, found[[i]]))
  }, TRUE)
  Map(freeze_value, found[wanted], names(found)[wanted], MoreArgs = list(callers))
}

freeze_value <- function(value, name, callers) {
  if (!is_closure(value)) {
    return(list(value = value))
  }
  home <- environment(value)
  package <- if (isNamespace(home)) unname(getNamespaceName(home))
  if (!is.null(package) && identical(asNamespace(package)[[name]], value)) {
    return(list(package = package))
  }
  bare <- utils::removeSource(value)
  globals <- codetools::findGlobals(bare, merge = FALSE)$variables
  code <- function_code(bare)
  bindings <- freeze_code(bare, picked_parts(code, globals), callers = c(callers, value))
  list(code = with_constants(code, bindings), bindings = bindings)
}

function_code <- function(fn) {
  call("function", formals(fn), body(fn))
}

thaw_bindings <- function(bindings, parent = baseenv()) {
  env <- new.env(parent = parent)
  for (i in seq_along(bindings)) {
    name <- names(bindings)[[i]]
    frozen <- bindings[[i]]
    env[[name]] <- if (!is.null(frozen$package)) {
      check_package(frozen$package, "for a function in the model's formula")
      asNamespace(frozen$package)[[name]]
    } else if (!is.null(frozen$code)) {
      eval(frozen$code, thaw_bindings(frozen$bindings, env))
    } else {
      frozen$value
    }
  }
  env
}

# A function as plain data.
freeze_function <- function(fn, arg = caller_arg(fn)) {
  if (!is_closure(fn)) {
    fail_argument(fn, arg, "a function")
  }
  home <- environment(fn)
  known_as <- if (isNamespace(home)) Find(function(name) identical(home[[name]], fn), names(home))
  name <- known_as %||% ".function"
  set_names(list(freeze_value(fn, name, list())), name)
}

# Names that the code gives as text, as in `family = "binomial"`, are found on the search path.
thaw_function <- function(frozen) {
  thaw_bindings(frozen, globalenv())[[names(frozen)]]
}
