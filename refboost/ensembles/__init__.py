"""The boosting loop and its rules, the bagging loop, the models, and prediction."""
