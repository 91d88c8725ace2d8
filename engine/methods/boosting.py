"""XGBoost with its own defaults. It sends a gap down whichever branch suits the training rows."""

from xgboost import XGBClassifier

from engine.data.numeric import Floats
from engine.methods.learning import Classification


def predict(task: Classification, seed: int) -> Floats:
    model = XGBClassifier(random_state=seed).fit(task.train, task.labels)
    return model.predict_proba(task.test).astype(float)
