"""The harness of leaky.py, mended. 178 rows cannot spare a test part, so every row takes a turn."""

from sklearn.datasets import load_wine
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def build_model():
    # In a pipeline, each fold fits these steps on its own training rows.
    return make_pipeline(StandardScaler(), SelectKBest(k=5), KNeighborsClassifier())


def main():
    features, labels = load_wine(return_X_y=True)
    folds = StratifiedKFold(n_splits=5, shuffle=True, random_state=0)
    scores = cross_val_score(build_model(), features, labels, cv=folds)
    print(f"cross-validated accuracy {scores.mean():.2f}")


if __name__ == "__main__":
    main()
