"""XGBoost with its own defaults. It sends a gap down whichever branch suits the training rows."""

from xgboost import XGBClassifier, XGBRegressor

from engine.data.numeric import Floats
from engine.methods.learning import LearningTask


def predict(task: LearningTask, seed: int) -> Floats:
    if not task.classes:
        numbers = XGBRegressor(random_state=seed).fit(task.train, task.labels).predict(task.test)
        return numbers.astype(float)[:, None]
    model = XGBClassifier(random_state=seed).fit(task.train, task.labels)
    return model.predict_proba(task.test).astype(float)
