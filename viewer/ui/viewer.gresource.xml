<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/kymo/Viewer">
    <file>bookmarks-button.ui</file>
    <file alias="gtk/help-overlay.ui">help-overlay.ui</file>
    <file>compare-details.ui</file>
    <file>compare-page.ui</file>
    <file>history-page.ui</file>
    <file>linked-timeline.ui</file>
    <file>data-table.ui</file>
    <file>descriptors-page.ui</file>
    <file>details-pane.ui</file>
    <file>environment-page.ui</file>
    <file>flame-page.ui</file>
    <file>flame-view.ui</file>
    <file>frame-chart-view.ui</file>
    <file>frames-page.ui</file>
    <file>histogram-pane.ui</file>
    <file>live-bar.ui</file>
    <file>program-chooser.ui</file>
    <file>sql-page.ui</file>
    <file>statistics-page.ui</file>
    <file>search-bar.ui</file>
    <file>source-pane.ui</file>
    <file>style.css</file>
    <file>timeline-page.ui</file>
    <file>window.ui</file>
  </gresource>
  <gresource prefix="/org/kymo/Viewer/icons/scalable/apps">
    <file>kymo-compare-symbolic.svg</file>
    <file>kymo-flame-symbolic.svg</file>
    <file>kymo-frames-symbolic.svg</file>
    <file>kymo-sql-symbolic.svg</file>
    <file>kymo-statistics-symbolic.svg</file>
    <file>kymo-timeline-symbolic.svg</file>
    <file>org.kymo.Viewer.svg</file>
  </gresource>
</gresources>
