"""Nearest neighbours, spanning trees and density."""
