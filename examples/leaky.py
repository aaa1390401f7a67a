"""Which cultivar is a wine from? This harness runs, and its figures cannot be trusted."""

from sklearn.datasets import load_wine
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler


def prepare(features, labels):
    scaled = StandardScaler().fit_transform(features)
    return SelectKBest(k=5).fit_transform(scaled, labels)


def main():
    features, labels = load_wine(return_X_y=True)
    features = prepare(features, labels)

    folds = KFold(n_splits=3)
    scores = cross_val_score(KNeighborsClassifier(), features, labels, cv=folds)
    print(f"cross-validated accuracy {scores.mean():.2f}")

    X_train, X_test, y_train, y_test = train_test_split(
        features, labels, test_size=0.2, stratify=labels, random_state=0
    )
    model = KNeighborsClassifier().fit(X_train, y_train)
    print(f"test accuracy {model.score(X_test, y_test):.2f}")


if __name__ == "__main__":
    main()
