# Shared by the scripts that start from a bare R. Whatever is missing is installed into .packages/
# in the checkout, so your own libraries are left alone. Run the scripts from the checkout's root.

project_library <- file.path(getwd(), ".packages", getRversion()[, 1:2])
dir.create(project_library, recursive = TRUE, showWarnings = FALSE)
.libPaths(c(project_library, .libPaths()))
Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
Sys.setenv(MAKEFLAGS = Sys.getenv("MAKEFLAGS", "-j2"))
if (identical(unname(getOption("repos")), "@CRAN@")) utils::chooseCRANmirror(ind = 1L)

# The least version of each package in the given fields of DESCRIPTION, by name.
declared_packages <- function(fields) {
  entries <- trimws(unlist(strsplit(read.dcf("DESCRIPTION", fields), ",")))
  versions <- ifelse(grepl(">=", entries), gsub(".*>=|[ )]", "", entries), "0.0")
  stats::setNames(versions, sub("[ (].*", "", entries))
}

lacking <- function(versions) {
  is_met <- function(name, version) {
    nzchar(system.file(package = name)) && utils::packageVersion(name) >= version
  }
  unique(names(versions)[!mapply(is_met, names(versions), versions)])
}

# Installs foretide from the checkout, with what it needs and the named packages in Suggests.
install_foretide <- function(suggested = character()) {
  wanted <- c(
    declared_packages(c("Imports", "LinkingTo")), declared_packages("Suggests")[suggested]
  )
  if (length(lacking(wanted)) > 0L) utils::install.packages(lacking(wanted), lib = project_library)
  if (length(lacking(wanted)) > 0L) stop("Could not install ", toString(lacking(wanted)), ".")

  # Compiling takes minutes, so it is skipped when nothing has changed since the last time.
  sources <- c("DESCRIPTION", "NAMESPACE", list.files(c("R", "src", "data", "inst", "man"),
    recursive = TRUE, full.names = TRUE
  ))
  checksums <- unname(tools::md5sum(grep("\\.(o|so|dll)$", sources, invert = TRUE, value = TRUE)))
  record <- file.path(project_library, "foretide", "checksums")
  if (!file.exists(record) || !identical(readLines(record), checksums)) {
    arguments <- c("INSTALL", "--preclean", "--clean", "-l", shQuote(project_library), ".")
    if (tools::Rcmd(arguments) != 0L) stop("Could not install foretide.")
    writeLines(checksums, record)
  }
}
