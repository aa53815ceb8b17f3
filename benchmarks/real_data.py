"""Real data that comes with scikit-learn, so that nothing has to be fetched."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_sample_images
from sklearn.feature_extraction.image import extract_patches_2d


def digits() -> tuple[np.ndarray, np.ndarray]:
    """1,797 images of 8 x 8 grey levels, and the digit that each shows."""
    return load_digits(return_X_y=True)


def patches(n: int, k: int, dtype: str = "float64") -> tuple[np.ndarray, np.ndarray]:
    """Colour patches of 4 x 4 pixels from both sample photographs, and their clusters under k-means."""
    photographs = load_sample_images().images
    cut = [extract_patches_2d(each, (4, 4), max_patches=n // 2, random_state=0) for each in photographs]
    points = (np.concatenate(cut).reshape(-1, 48) / 255).astype(dtype)
    return points, KMeans(k, n_init=1, max_iter=30, random_state=0).fit_predict(points)
