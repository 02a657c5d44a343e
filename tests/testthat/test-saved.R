for (file in list.files(test_path("saved"), "^format-.*rds$", full.names = TRUE)) {
  saved <- readRDS(file)
  for (name in names(saved)) {
    test_that(paste(name, "in", basename(file), "gives the answers that it gave"), {
      if (grepl("boost", name)) skip_if_not_installed("lightgbm")
      case <- saved[[name]]
      # The networks' single precision rounds differently on other processors.
      expect_equal(
        quietly(predict(case$model, case$rows, case$type)), case$answer, tolerance = 1e-4
      )
      expect_output(print(case$model))
    })
  }
}
