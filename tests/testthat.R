library(testthat)
library(foretide)

test_check("foretide")
