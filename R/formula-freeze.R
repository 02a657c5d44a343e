# A fit keeps no environment. What a formula takes from its surroundings is copied at fit time as
# plain data: values as they are, package functions by name, and the user's functions as code.

formula_operators <- c("+", "-", "*", ":", "(")

freeze_spec <- function(spec, columns) {
  if (is.null(spec$bindings)) {
    spec$bindings <- formula_bindings(spec$formula, columns)
    environment(spec$formula) <- NULL
  }
  spec
}

formula_bindings <- function(formula, columns) {
  right <- formula[[length(formula)]]
  if (all(all.names(right) %in% c(columns, names(time_terms), formula_operators))) {
    return(list())
  }
  freeze_globals(new_function(NULL, right, environment(formula) %||% baseenv()), columns)
}

# Gives each formula in `x` a copy of what it takes from its surroundings, to go to another process.
self_contained <- function(x, columns) {
  if (is_formula(x, scoped = TRUE)) {
    environment(x) <- thaw_bindings(formula_bindings(x, columns))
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
  Map(freeze_value, found[wanted], names(found)[wanted], MoreArgs = list(c(callers, fn)))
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
  list(
    code = call("function", formals(bare), body(bare)),
    bindings = freeze_globals(value, callers = callers)
  )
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
