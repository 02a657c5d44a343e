# Suggested packages are met when they are first used, so library(foretide) loads none of them.
.onLoad <- function(libname, pkgname) { # nolint: object_name_linter.
  # Exporting ggplot2's own function masks nothing.
  forwarder <- autoplot
  delayedAssign(
    "autoplot", if (requireNamespace("ggplot2", quietly = TRUE)) ggplot2::autoplot else forwarder,
    assign.env = topenv()
  )
  if (isNamespaceLoaded("parsnip")) register_parsnip_engines()
  setHook(packageEvent("parsnip", "onLoad"), register_parsnip_engines)
}
