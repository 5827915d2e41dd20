"""Makes the data that the browser loads in order to draw a comparison or an item's page.

Whatever can be known before the reader chooses is worked out here, so that the script is left with
the statistics of the chosen pair. The types in `assets/script/views/data.js` describe each file,
and must be changed together with the module that writes it. The files are no public interface.

Every run that reaches these modules has already lost the text that the site may not publish.
"""
