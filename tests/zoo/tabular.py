"""Pipelines of scikit-learn, XGBoost and LightGBM, fitted to a made-up table."""

import lightgbm
import numpy as np
import onnx
import xgboost
from catalogue import BUILDERS, Trial
from onnxmltools.convert.lightgbm.operator_converters.LightGbm import convert_lightgbm
from onnxmltools.convert.xgboost.operator_converters.XGBoost import convert_xgboost
from skl2onnx import convert_sklearn, update_registered_converter
from skl2onnx.common import shape_calculator
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn import ensemble, linear_model, mixture, neighbors, neural_network, preprocessing, svm
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

OPSETS = {"": 18, "ai.onnx.ml": 3}
NUMBERS = 6
CITIES = np.array(["Lima", "Oslo", "São Paulo", "東京"], object)
PLANS = np.array(["basic", "plus", "pro"], object)
RISKS = np.array(["high", "low", "médium"], object)


def table(rows, seed):
    """Numbers with gaps, two columns of strings, and a target that depends on both."""
    random = np.random.default_rng(seed)
    numbers = random.standard_normal((rows, NUMBERS), np.float32)
    city, plan = random.integers(4, size=rows), random.integers(3, size=rows)
    target = numbers[:, 0] * numbers[:, 1] + numbers[:, 2] + city / 2 - plan
    numbers[random.random(numbers.shape) < 0.05] = np.nan
    return {"numbers": numbers, "strings": np.stack([CITIES[city], PLANS[plan]], 1)}, target


def classes(target):
    return np.digitize(target, [-1, 0.5])


def risks(target):
    return RISKS[classes(target)]


def amounts(target):
    return target


def register(estimator, converter):
    """Lets skl2onnx convert another library's estimator."""
    if is_classifier(estimator()):
        shapes = shape_calculator.calculate_linear_classifier_output_shapes
        options = {"nocl": [True, False], "zipmap": [True, False, "columns"]}
    else:
        shapes, options = shape_calculator.calculate_linear_regressor_output_shapes, None
    update_registered_converter(estimator, estimator.__name__, shapes, converter, options=options)


def pipeline(name, estimator, labels, numeric=None, encoder=None, **options):
    """Lists `estimator` behind steps for the numbers and for the strings."""

    def build(path):
        columns = ColumnTransformer(
            [
                ("numbers", numeric or filled(preprocessing.StandardScaler()), [*range(NUMBERS)]),
                ("strings", encoder or one_hot(), [NUMBERS, NUMBERS + 1]),
            ]
        )
        inputs, target = table(300, seed=0)
        fitted = make_pipeline(columns, estimator)
        fitted.fit(np.hstack([*inputs.values()]), labels(target))
        types = [
            ("numbers", FloatTensorType([None, NUMBERS])),
            ("strings", StringTensorType([None, 2])),
        ]
        settings = {id(estimator): options} if options else None
        onnx.save(convert_sklearn(fitted, name, types, target_opset=OPSETS, options=settings), path)
        many = table(200, seed=2)[0]
        many["strings"][::17, 0] = "a city that was never seen"
        return Trial([many, table(1, seed=1)[0]])

    BUILDERS[name] = build


def bare(name, estimator, labels, **options):
    """Lists `estimator` alone, fitted to enough numbers to grow trees of a working size."""

    def build(path):
        numbers = np.random.default_rng(0).standard_normal((5200, 30), np.float32)
        known, unseen = numbers[:5000], numbers[5000:]
        estimator.fit(known, labels(known[:, 0] * known[:, 1] + np.sin(known[:, 2:]).sum(1) / 3))
        types = [("numbers", FloatTensorType([None, 30]))]
        onnx.save(
            convert_sklearn(estimator, name, types, target_opset=OPSETS, options=options), path
        )
        return Trial([{"numbers": unseen}, {"numbers": unseen[:1]}])

    BUILDERS[name] = build


def filled(*steps):
    return make_pipeline(SimpleImputer(), *steps)


def one_hot():
    return preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)


def ordinal():
    return preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)


register(xgboost.XGBClassifier, convert_xgboost)
register(xgboost.XGBRegressor, convert_xgboost)
register(lightgbm.LGBMClassifier, convert_lightgbm)
register(lightgbm.LGBMRegressor, convert_lightgbm)

pipeline("sklearn-logistic", linear_model.LogisticRegression(), risks)
pipeline("sklearn-ridge", linear_model.Ridge(), amounts, filled(preprocessing.Normalizer(), PCA(4)))
pipeline("sklearn-forest", ensemble.RandomForestClassifier(30), risks, encoder=ordinal())
pipeline("sklearn-boosting", ensemble.GradientBoostingClassifier(), classes, zipmap=False)
pipeline("sklearn-svc", svm.SVC(probability=True), risks)
pipeline("sklearn-svr", svm.SVR(), amounts, filled(preprocessing.RobustScaler()))
pipeline("sklearn-mlp", neural_network.MLPClassifier(32, max_iter=50), classes)
pipeline("sklearn-neighbours", neighbors.KNeighborsClassifier(), classes)
pipeline("sklearn-isolation", ensemble.IsolationForest(n_estimators=10), amounts)
pipeline("sklearn-mixture", mixture.GaussianMixture(3, reg_covar=0.01), amounts, score_samples=True)

# These take the gaps as they are.
one_thread = {"n_estimators": 40, "n_jobs": 1}
pipeline("xgboost-classifier", xgboost.XGBClassifier(**one_thread), classes, "passthrough")
pipeline("xgboost-regressor", xgboost.XGBRegressor(**one_thread), amounts, "passthrough")
quietly = one_thread | {"verbose": -1}
pipeline("lightgbm-classifier", lightgbm.LGBMClassifier(**quietly), risks, "passthrough")
pipeline("lightgbm-regressor", lightgbm.LGBMRegressor(**quietly), amounts, "passthrough")

bare("sklearn-deep-forest", ensemble.RandomForestClassifier(100), classes, zipmap=False)
bare("lightgbm-long", lightgbm.LGBMRegressor(n_estimators=500, n_jobs=1, verbose=-1), amounts)
