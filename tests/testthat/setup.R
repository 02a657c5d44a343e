# On a slow machine a progress bar would count as a message.
withr::local_options(cli.progress_show_after = Inf, .local_envir = testthat::teardown_env())
