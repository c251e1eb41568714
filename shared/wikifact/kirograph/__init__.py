"""KiroGraph's wiki tools, as a layer over pages."""
