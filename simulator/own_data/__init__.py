"""Rebuilds the article's table on the user's own rows and candidates."""

from .measurement import CountLoss, FoldComparison
from .recommendation import DataRecommendation, recommend_for_data

__all__ = ["CountLoss", "DataRecommendation", "FoldComparison", "recommend_for_data"]
