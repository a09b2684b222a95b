from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from accounts import views

urlpatterns = [
    path("sign-up/", views.sign_up, name="sign-up"),
    path("log-in/", LoginView.as_view(template_name="accounts/log_in.html"), name="log-in"),
    path("log-out/", LogoutView.as_view(), name="log-out"),
    path("first-admin/<str:token>/", views.create_first_admin, name="first-admin"),
]
