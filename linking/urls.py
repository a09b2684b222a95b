from linking import routes, views, workbench_views
from linking.console import views as console
from research.api import api

api.add_router("", routes.router)

urlpatterns = [*views.urlpatterns, *workbench_views.urlpatterns, *console.urlpatterns]
